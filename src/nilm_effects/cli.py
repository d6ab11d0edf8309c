"""The `nilm-effects` command. Each subcommand imports what it needs, so that `--help` is quick."""

import argparse
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from nilm_effects.errors import UserError, suggest
from nilm_effects.files import SHIPPED

if TYPE_CHECKING:
    from nilm_effects.config import M

app = typer.Typer(
    help="What decides how well load disaggregation works.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Layout(StrEnum):
    table = "table"
    refit = "refit"
    enertalk = "enertalk"


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[SNAKEMAKE FLAGS]",
)
def run(context: typer.Context) -> None:
    """Run the studies into ./results.

    Every flag goes to Snakemake, such as --configfile mine.yaml, --cores 4 or --dry-run.
    """
    flags = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    for path in flags.parse_known_args(context.args)[0].configfile:
        _require_yaml(path)
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(SHIPPED / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *context.args])


def _require_yaml(path: Path) -> None:
    """Snakemake's own complaints name neither the file nor the line."""
    import yaml

    try:
        with path.open("rb") as file:
            values = yaml.safe_load(file)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Check the path.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path}: this is not valid YAML. Mend it:\n{error}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path}: a config holds keys, such as `run: [published]`. Add them.")


@app.command()
def resample(
    path: Annotated[Path, Argument(help="A file, or a data set's folder.")],
    period: Annotated[float, Option(help="The length of a bin, in seconds.")],
    format: Annotated[str, Option(help="How the files are laid out, as in the config.")] = "table",
    house: Annotated[str | None, Option(help="Which house, if there are several.")] = None,
    timezone: Annotated[str, Option(help="The zone of stamps that have no offset.")] = "UTC",
    date_order: Annotated[
        str | None, Option(help="day_first, month_first or year_first, for dates like 03/02/2015.")
    ] = None,
) -> None:
    """Print one cleaned house as CSV."""
    from tempfile import TemporaryDirectory

    from nilm_effects.config import Binning, Source, validated
    from nilm_effects.datasets import find_house, format_of
    from nilm_effects.datasets.load import load
    from nilm_effects.signals.resample import resample

    options = {"format": format, "path": path, "timezone": timezone, "date_order": date_order}
    source = validated(Source, options, "options")
    binning = validated(Binning, {"period": period}, "options")
    houses = format_of(source).houses(source)
    if house is None and len(houses) > 1:
        choices = suggest("", (found.name for found in houses))
        raise UserError(
            f"{path}: this holds {len(houses)} houses. Name one with --house. {choices}"
        )
    with TemporaryDirectory() as folder:
        chosen = find_house(house, houses, str(path)) if house else houses[0]
        readings = load(source, chosen, Path(folder, "readings.arrow"))
        series = resample(readings, binning.period, binning.cleaning)
    if series.about["simulated"]:
        print("These readings are simulated.", file=sys.stderr)
    series.write_csv(sys.stdout.buffer)


@app.command()
def analyse(
    scores: Annotated[Path, Argument(help="With house, appliance, period_s, model and mae.")],
    houses: Annotated[Path, Argument(help="With house and a column for each characteristic.")],
    out: Annotated[Path, Option(help="The folder for the tables.")],
    terms: Annotated[
        list[str] | None, Option(help="The characteristics to test, between commas. [default: all]")
    ] = None,
    response: Annotated[
        str | None, Option(help="Any score column, or mae_over_mean_power. [default: mae]")
    ] = None,
    squared: Annotated[
        list[str] | None, Option(help="Characteristics whose squares are terms too, or all.")
    ] = None,
    target: Annotated[
        list[str] | None,
        Option(metavar="[TERM=]PERCENT", help="The effect per unit to plan a study for."),
    ] = None,
    stepwise_alpha: Annotated[float | None, Option(help="[default: 0.1]")] = None,
    ks_alpha: Annotated[float | None, Option(help="[default: 0.1]")] = None,
    report: Annotated[bool, Option("--report", help="Also write report.html.")] = False,
) -> None:
    """Find what goes with the error, in scores from any tool."""
    from nilm_effects.config import Method
    from nilm_effects.report.headlines import caveats, headlines
    from nilm_effects.studies.analyse import analyse

    method = _options(
        Method,
        response=response,
        squared=_between_commas(squared),
        target_pct=_effects([given if "=" in given else f"all={given}" for given in target or ()]),
        stepwise_alpha=stepwise_alpha,
        ks_alpha=ks_alpha,
    )
    results = analyse(scores, houses, _between_commas(terms), method, out)
    if report:
        from nilm_effects.report.page import write_page  # Matplotlib is slow to import

        write_page([results], {}, out / "report.html")
    notes = ["These scores are from simulated homes."] * results.simulated
    for note in [*notes, *caveats(results)]:
        print(note, file=sys.stderr)
    for heading, sentences in headlines(results).items():
        print(heading, *sentences, sep="\n- ")


@app.command()
def predict_error(
    results: Annotated[Path, Argument(help="A study's folder, or the --out of analyse.")],
    houses: Annotated[Path, Argument(help="With house and the study's characteristics.")],
) -> None:
    """Print the error to expect in homes that were never measured, with 95% intervals, as CSV."""
    from nilm_effects.studies.predict_error import predict_error
    from nilm_effects.tables.frames import as_csv

    sys.stdout.buffer.write(as_csv(predict_error(results, houses)).encode())


@app.command()
def simulate(
    out: Annotated[Path, Option(help="A new folder.")] = Path("data/simulated"),
    format: Annotated[Layout, Option(help="How to lay the files out.")] = Layout.table,
    houses: Annotated[int | None, Option(help="[default: 12]")] = None,
    days: Annotated[int | None, Option(help="[default: 28]")] = None,
    period: Annotated[int | None, Option(help="Seconds between readings. [default: 10]")] = None,
    rate: Annotated[
        int | None, Option(help="Readings a second, for homes with signatures. [enertalk: 15]")
    ] = None,
    makes: Annotated[
        int | None, Option(help="Of each appliance, with --rate. [default: 4]")
    ] = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    use: Annotated[
        list[str] | None,
        Option(
            metavar="TERM=PERCENT",
            help="How much more often appliances run, per unit. [default: occupants=50]",
        ),
    ] = None,
    use_of: Annotated[
        list[str] | None, Option(help="The appliances that --use is about. [default: all]")
    ] = None,
    background: Annotated[
        list[str] | None,
        Option(metavar="TERM=PERCENT", help="How much more unmetered load there is, per unit."),
    ] = None,
) -> None:
    """Write simulated homes with known effects."""
    from nilm_effects.config import Simulation
    from nilm_effects.datasets.simulator.write import write

    effects = {"use_pct": _effects(use), "background_pct": _effects(background)}
    simulation = _options(
        Simulation,
        houses=houses,
        days=days,
        period_s=period,
        rate_hz=rate,
        makes=makes,
        seed=seed,
        use_of=_between_commas(use_of),
        **effects,
    )
    write(simulation, out, format)
    print(f"Wrote {simulation.houses} simulated homes to {out}.", file=sys.stderr)


def _options(model: "type[M]", **options: object) -> "M":
    """An option that was not given has the config's default."""
    from nilm_effects.config import validated

    return validated(model, {k: v for k, v in options.items() if v is not None}, "options")


def _between_commas(given: list[str] | None) -> list[str] | None:
    return [name for names in given or () for name in names.split(",") if name.strip()] or None


def _effects(given: list[str] | None) -> dict[str, str] | None:
    if not given:
        return None
    pairs = [effect.rpartition("=") for effect in given]
    if not all(term for term, _, _ in pairs):
        raise UserError("options: write an effect as TERM=PERCENT, such as occupants=40.")
    return {term: percent.rstrip("%") for term, _, percent in pairs}


def main() -> None:
    try:
        app(prog_name="nilm-effects")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")

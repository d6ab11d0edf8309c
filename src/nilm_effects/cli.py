"""The `nilm-effects` command. Each subcommand imports what it needs, so that `--help` is quick."""

import argparse
import os
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from nilm_effects.commands.options import DatasetAt, pairs_of, reads_data, validated_options
from nilm_effects.errors import UserError
from nilm_effects.files import SHIPPED, require_disk_space
from nilm_effects.names import counted
from nilm_effects.progress import SHOW_JOBS
from nilm_effects.registry.formats import PUBLIC_DATA_SETS

app = typer.Typer(
    help="What decides how well load disaggregation works.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


Data = Annotated[Path, Argument(help="A file, or a data set's folder.")]
OneHouse = Annotated[str | None, Option(help="Which house, if there are several.")]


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

    The config is nilm-effects.yaml if that is here. --slurm runs on a cluster. --show-jobs prints
    Snakemake's messages and each job's output in place of the progress display. Every other flag
    goes to Snakemake, such as --configfile mine.yaml, --cores 4 or --dry-run.
    """
    from nilm_effects.config.file import OWN, require_readable

    flags = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    flags.add_argument("--slurm", action="store_true")
    flags.add_argument("--show-jobs", action="store_true")
    given, _ = flags.parse_known_args(context.args)
    for path in given.configfile or filter(Path.exists, [OWN]):
        require_readable(path)
    require_disk_space(Path("results"))
    profile = ["--workflow-profile", str(SHIPPED / "profiles" / "slurm")] if given.slurm else []
    rest = [flag for flag in context.args if flag not in ("--slurm", "--show-jobs")]
    if given.show_jobs:
        os.environ[SHOW_JOBS] = "1"
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(SHIPPED / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *rest, *profile])


@app.command()
@reads_data
def init(
    dataset_at: DatasetAt,
    data: Annotated[Path | None, Argument(help="A data set. Without one, simulated homes.")] = None,
    out: Annotated[Path | None, Option(help="[default: nilm-effects.yaml]")] = None,
) -> None:
    """Write a commented config that runs as it is."""
    from nilm_effects.commands.init import EXAMPLE, init
    from nilm_effects.config.file import OWN
    from nilm_effects.datasets.load import not_read

    dataset = dataset_at(data) if data else EXAMPLE
    found, warnings = init(dataset, out or OWN)
    for warning in [*not_read(dataset), *warnings]:
        print(warning, file=sys.stderr)
    flag = f" --configfile {shlex.quote(str(out))}" if out else ""
    print(f"Wrote {out or OWN} for {found}. Next: nilm-effects run{flag}", file=sys.stderr)


@app.command()
def fetch(
    name: Annotated[str, Argument(help=f"One of {', '.join(PUBLIC_DATA_SETS)}.")],
    archive: Annotated[
        list[Path] | None, Option(help="A zip, tar or 7z archive, or a bare CSV or .h5 file.")
    ] = None,
    url: Annotated[list[str] | None, Option(help="Where to download an archive from.")] = None,
    sha256: Annotated[list[str] | None, Option(help="What each archive must sum to.")] = None,
    out: Annotated[Path | None, Option(help="A new folder. [default: data/NAME]")] = None,
) -> None:
    """Download and unpack a public data set."""
    from nilm_effects.commands.fetch import fetch

    print(fetch(name, archive or [], url or [], sha256 or [], out), file=sys.stderr)


@app.command()
@reads_data
def inspect(
    dataset_at: DatasetAt,
    path: Data,
    house: Annotated[str | None, Option(help="Only this house.")] = None,
    csv: Annotated[bool, Option("--csv", help="Print the table as CSV.")] = False,
) -> None:
    """Show what each meter recorded, and what would spoil a study."""
    from nilm_effects.commands.inspect import inspect

    inspect(dataset_at(path), house, csv)


@app.command()
@reads_data
def resample(
    dataset_at: DatasetAt,
    path: Data,
    period: Annotated[float, Option(help="The length of a bin, in seconds.")],
    house: OneHouse = None,
) -> None:
    """Print one cleaned house as CSV."""
    from nilm_effects.config.datasets import Binning
    from nilm_effects.datasets.load import one_house, open_readings
    from nilm_effects.preprocessing.resample import resample_in_pieces
    from nilm_effects.preprocessing.series import write_csv

    period_s = validated_options(Binning, period=period).period
    dataset = dataset_at(path)
    with open_readings(dataset, one_house(dataset, house), dataset.cleaning) as readings:
        write_csv(resample_in_pieces(readings, period_s, dataset.cleaning), sys.stdout.buffer)
        if readings.metadata["simulated"]:
            print("These readings are simulated.", file=sys.stderr)


@app.command()
@reads_data
def disaggregate(
    dataset_at: DatasetAt,
    model: Annotated[Path, Argument(help="A file from results/<study>/models/.")],
    data: Data,
    house: OneHouse = None,
    builder: Annotated[
        str | None, Option(help="For your own model, its builder's import path.")
    ] = None,
    score: Annotated[
        bool, Option("--score", help="Score the predictions against the recording's sub-meters.")
    ] = False,
    adapt_days: Annotated[
        float | None, Option(help="First fine-tune on this many days of the sub-meters.")
    ] = None,
    summary: Annotated[
        Path | None, Option(help="A CSV file for each appliance's energy, range and scores.")
    ] = None,
) -> None:
    """Print what a trained model finds in a recording as CSV, and each appliance's energy."""
    from nilm_effects.commands.disaggregate import Options, disaggregate
    from nilm_effects.datasets.load import one_house

    options = validated_options(
        Options, builder=builder, score=score, adapt_days=adapt_days, summary=summary
    )
    dataset = dataset_at(data)
    disaggregate(model, dataset, one_house(dataset, house), options)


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
    """Find which characteristics are associated with the error, in scores from any tool."""
    from nilm_effects.commands.analyse import analyse
    from nilm_effects.config.households import AnalysisConfig
    from nilm_effects.report.households import answers, cautions

    method = validated_options(
        AnalysisConfig,
        response=response,
        squared=_between_commas(squared),
        target_pct=_effects([given if "=" in given else f"all={given}" for given in target or ()]),
        stepwise_alpha=stepwise_alpha,
        ks_alpha=ks_alpha,
    )
    results = analyse(scores, houses, _between_commas(terms), method, out)
    # An earlier report in the folder is written again, so that it never contradicts the tables.
    page, exported = out / "report.html", out / "report_files"
    if report or (page.exists() and exported.is_dir()):
        from nilm_effects.report.page import write_page  # Matplotlib is slow to import

        for old in exported.glob("*"):
            if old.suffix in (".pdf", ".svg", ".tex", ".csv"):
                old.unlink()
        write_page([(results, out)], [], page)
    notes = ["These scores are from simulated homes."] * results.simulated
    for note in [*notes, *cautions.notes_by_case(results)]:
        print(note, file=sys.stderr)
    print(*answers.answer(results).sentences, sep="\n", end="\n\n")
    for heading, sentences in answers.answer_in_full(results).items():
        print(heading, *sentences, sep="\n- ")


@app.command()
def predict_error(
    results: Annotated[Path, Argument(help="A study's folder, or the --out of analyse.")],
    houses: Annotated[Path, Argument(help="With house and the study's characteristics.")],
) -> None:
    """Print the error to expect in homes that were never measured, with 95% intervals, as CSV."""
    from nilm_effects.commands.predict_error import predict_error
    from nilm_effects.io.frames import as_csv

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
    from nilm_effects.config.datasets import Simulation
    from nilm_effects.datasets.simulator.write import write

    effects = {"use_pct": _effects(use), "background_pct": _effects(background)}
    simulation = validated_options(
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
    print(f"Wrote {counted(simulation.houses, 'simulated home')} to {out}.", file=sys.stderr)


def _between_commas(given: list[str] | None) -> list[str] | None:
    return [name for names in given or () for name in names.split(",") if name.strip()] or None


def _effects(given: list[str] | None) -> dict[str, str] | None:
    pairs = pairs_of(given, "an effect as TERM=PERCENT, such as occupants=40")
    return pairs and {term: percent.rstrip("%") for term, percent in pairs.items()}


def main() -> None:
    try:
        app(prog_name="nilm-effects")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")

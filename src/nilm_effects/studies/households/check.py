"""This stage stops the run before any training starts, if a study has nothing to train on."""

import json
import re
from itertools import product
from pathlib import Path

from nilm_effects.config.households import Split
from nilm_effects.datasets.metadata import SourceMetadata
from nilm_effects.errors import UserError
from nilm_effects.files import write_text
from nilm_effects.names import listed
from nilm_effects.preprocessing.metadata import SeriesMetadata, describe_span
from nilm_effects.preprocessing.series import read_metadata
from nilm_effects.preprocessing.split import LeftOut
from nilm_effects.studies.households.task_rows import RowReader
from nilm_effects.studies.households.tasks import SeriesKey, Task

MAX_REASONS = 8


def run(
    study: str,
    tasks: list[Task],
    series: list[tuple[SeriesKey, Path]],
    thresholds_w: dict[str, float],
    plan: Split,
    sources: Path,
) -> None:
    """Raise an error unless some house can be scored in some case.

    `sources` gets the checksums of every house that the study reads, for its provenance.
    """
    reader = RowReader(dict(series), plan, thresholds_w)
    all_metadata = {key: read_metadata(path) for key, path in series}
    # Each house's reason, grouped by the appliance and by the reason without its numbers.
    reasons: dict[tuple[str, str], dict[str, str]] = {}
    for task in tasks:
        for appliance, evaluation in product(task.appliances, task.evaluations):
            try:
                reader.test_rows(evaluation, appliance)
                reader.training_rows(task, appliance)
            except LeftOut as reason:
                kind, house = re.sub(r"[\d.]+", "", str(reason)), evaluation.recording.series.house
                reasons.setdefault((appliance, kind), {}).setdefault(house, str(reason))
            else:
                write_text(sources, json.dumps(_list_sources(all_metadata)))
                return
    lines = []
    for (appliance, _), by_house in reasons.items():
        first, *others_alike = by_house
        alike = f" It is similar in {listed(others_alike)}." if others_alike else ""
        lines.append(f"- {appliance} in house {first}: {by_house[first]}.{alike}")
    if len(lines) > MAX_REASONS:
        lines[MAX_REASONS:] = [f"- There are {len(lines) - MAX_REASONS} more such reasons."]
    raise UserError(
        "\n".join(
            [
                f"the study '{study}' has nothing to train on, because every house is left out:",
                *lines,
                f"{describe_span(all_metadata.values())}Check the recordings, such as "
                f"{all_metadata[series[0][0]]['origin']}, and the study's `start`, `end`, "
                "`periods`, `thresholds_w` and `min_test_hours`.",
            ]
        )
    )


def _list_sources(houses: dict[SeriesKey, SeriesMetadata]) -> list[SourceMetadata]:
    """Return each house's files. If there are several data sets, a file's name says whose it is."""
    has_several = len({key.dataset for key in houses}) > 1
    sources = {}
    for key, house in houses.items():
        prefix = f"{key.dataset}: " if has_several else ""
        sources[key.dataset, key.house] = SourceMetadata(
            house=key.house,
            origin=house["origin"],
            simulated=house["simulated"],
            notes=house["notes"],
            sha256={prefix + file: digest for file, digest in house["sha256"].items()},
        )
    return list(sources.values())

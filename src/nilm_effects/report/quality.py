"""How much of each house was recorded, and what the data rules removed."""

from collections import Counter
from typing import Any

from nilm_effects.names import AGGREGATE, meter_key, natural
from nilm_effects.report.cells import Table, date, words

RULES = {
    "empty": "Empty",
    "too_high": "Too high",
    "zero_aggregate": "Aggregate at 0",
    "frozen_aggregate": "Aggregate frozen",
    "frozen_plug": "Plug frozen",
}


def coverage(jobs: list[dict[str, Any]]) -> Table:
    rows = []
    series = {(about["house"], about["period_s"]): about for about in jobs}
    for about in sorted(series.values(), key=lambda a: (natural(a["house"]), a["period_s"])):
        filled = next(
            n for meter, rule, n in about["counts"] if (meter, rule) == (AGGREGATE, "filled")
        )
        rows.append(
            [
                about["house"],
                recorded(about),
                f"{about['period_s']:g}",
                f"{about['coverage']:.1%}",
                *(f"{count:,}" for count in (filled, about["rows"], about["flagged_rows"])),
            ]
        )
    header = [
        "House",
        "Recorded",
        "Period (s)",
        "Coverage",
        "Bins filled",
        "Rows read",
        "Rows flagged",
    ]
    caption = (
        "Coverage is the share of the study's span whose aggregate is known. Counts are over "
        "the whole recording; rows that the data set flags as doubtful are kept"
    )
    return Table(caption, header, rows, labels=2)


def recorded(about: dict[str, Any]) -> str:
    return " to ".join(map(date, about["span_ns"])) or "never"


def removed(jobs: list[dict[str, Any]], appliances: list[str]) -> Table:
    shown = {AGGREGATE, *map(meter_key, appliances)}
    rows = []
    for house, about in {a["house"]: a for a in jobs}.items():
        counts = Counter({(meter, rule): count for meter, rule, count in about["counts"]})
        rows += [
            [house, words(meter), *(f"{counts[meter, rule]:,}" for rule in RULES)]
            for meter in about["meters"]
            if meter_key(meter) in shown
        ]
    caption = "Readings that each rule made unknown, over the whole recording"
    return Table(caption, ["House", "Meter", *RULES.values()], rows, labels=2)

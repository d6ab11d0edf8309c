"""Remembers how fast this machine ran each kind of job, compared with the reference figures."""

import json
import os
import platform
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from platformdirs import user_cache_path
from pydantic import Field, TypeAdapter

from nilm_effects.errors import UserError
from nilm_effects.files import write_text
from nilm_effects.names import slug

FILE_VARIABLE = "NILM_EFFECTS_SPEEDS"  # the environment variable that names another file
EARLIER_WEIGHT = 0.3  # of the earlier runs, when a new one is added
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Work(NamedTuple):
    """What one job has to do."""

    reference_s: float
    kinds: tuple[str, ...]  # the groups of jobs that it belongs to, the narrowest first
    stand_ins: tuple[str, ...] = ()  # whose speed is used if none of these has been timed


class Speeds:
    """For each kind of job, the seconds that it took here and the reference seconds."""

    def __init__(self) -> None:
        # Machines can share a home folder.
        usual = user_cache_path("nilm-effects") / f"speeds_{slug(platform.node() or 'here')}.json"
        self.path = Path(os.environ.get(FILE_VARIABLE) or usual)
        self.totals: dict[str, tuple[float, float]] = {}
        with suppress(OSError, ValueError):  # a missing or damaged file is started anew
            stored = TypeAdapter(dict[str, tuple[Seconds, Seconds]])
            self.totals = stored.validate_json(self.path.read_bytes())

    def is_timed(self, work: Work) -> bool:
        return any(kind in self.totals for kind in work.kinds)

    def expected_s(self, work: Work) -> float:
        timed = (self.totals[k] for k in (*work.kinds, *work.stand_ins) if k in self.totals)
        taken_s, reference_s = next(timed, (1, 1))
        return work.reference_s * taken_s / reference_s

    def record(self, jobs: Iterable[tuple[Work, float]]) -> None:
        """Add one run's jobs, each with the seconds that it took, and save the result."""
        added: dict[str, tuple[float, float]] = {}
        for work, seconds in jobs:
            for kind in work.kinds:
                earlier = (EARLIER_WEIGHT * total for total in self.totals.get(kind, (0, 0)))
                taken_s, reference_s = added.get(kind) or earlier
                added[kind] = taken_s + seconds, reference_s + work.reference_s
        self.totals |= added
        with suppress(OSError, UserError):  # a read-only home folder must not fail the run
            write_text(self.path, json.dumps(self.totals, indent=1))

"""Estimates how long a run's remaining jobs will take."""

from collections import defaultdict
from dataclasses import dataclass


@dataclass
class TimedJob:
    rule: str
    expected_s: float
    at_once: int  # how many jobs like this can run together
    started: float | None = None
    ended: float | None = None


def estimate_time_left(jobs: list[TimedJob], now: float) -> float:
    """Return the seconds left. Each rule's expected times are scaled by its finished jobs' pace."""
    by_rule = defaultdict(list)
    for job in jobs:
        by_rule[job.rule, job.at_once].append(job)
    return sum(_time_left_of_rule(own, now) for own in by_rule.values())


def _time_left_of_rule(jobs: list[TimedJob], now: float) -> float:
    # Half a job at the expected pace keeps one unusual job from deciding the estimate.
    taken_s = expected_s = sum(job.expected_s for job in jobs) / len(jobs) / 2
    unfinished = []
    for job in jobs:
        elapsed_s = 0 if job.started is None else (job.ended or now) - job.started
        if job.ended is None:
            unfinished.append((job.expected_s, elapsed_s))
        if job.ended is not None or elapsed_s > job.expected_s:
            taken_s, expected_s = taken_s + elapsed_s, expected_s + job.expected_s
    pace = taken_s / expected_s
    left_s = [max(pace * whole_s - done_s, 0.1 * done_s) for whole_s, done_s in unfinished]
    at_once = max(jobs[0].at_once, sum(done_s > 0 for _, done_s in unfinished))
    return max([sum(left_s) / at_once, *left_s])

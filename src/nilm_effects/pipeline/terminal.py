"""What a run prints: one progress display, and then the answers or the causes of a failure.

Snakemake's own messages go only to its log file, unless the user asks to see them.
"""

import logging
import sys
import threading
import time
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from nilm_effects.pipeline.estimate import Estimator
from nilm_effects.pipeline.time_left import TimedJob, estimate_time_left
from nilm_effects.progress import duration, shows_jobs

REPORT, ANSWERS = Path("results/report.html"), Path("results/answers.txt")
FAILURES = LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR
LINE_EVERY_S = 60  # where the output is a file and not a terminal
# Snakemake's messages on a failed job, whose cause is reported at the end instead.
ABOUT_A_FAILED_JOB = ("CalledProcessError", "Exiting because a job", "At least one job")


class Terminal:
    """Follows one Snakemake workflow through its log records."""

    def __init__(self, workflow: Any, estimator: Estimator) -> None:
        self.workflow, self.estimator = workflow, estimator
        self.jobs: dict[int, TimedJob] = {}
        self.failed_logs: dict[int, list[Path]] = {}
        self.began, self.stopped = time.monotonic(), threading.Event()
        self.display = threading.Thread(target=self._show_progress, daemon=True)
        settings = workflow.output_settings
        self.is_quiet = not (shows_jobs() or settings.verbose or settings.printshellcmds)
        if workflow.is_main_process:
            for handler in logger.handlers:
                if not isinstance(handler, logging.FileHandler):
                    handler.addFilter(self._follow_dry_run if settings.dryrun else self._follow)

    def start(self) -> None:
        self._show_estimate()
        dag = self.workflow.dag
        for job in dag.needrun_jobs():
            self.jobs[dag.jobid(job)] = self.estimator.expect(job)
        if self.is_quiet:
            self.display.start()

    def succeed(self) -> None:
        self._stop()
        dag = self.workflow.dag
        timed = [(job, self.jobs.get(dag.jobid(job))) for job in dag.jobs] if self.jobs else []
        self.estimator.learn(
            (job, own.ended - own.started)
            for job, own in timed
            if own and own.started and own.ended
        )
        if any(job.rule.name == "report" for job in dag.jobs):
            print(f"\n{ANSWERS.read_text(encoding='utf-8')}\nThe report is in {REPORT}", flush=True)

    def fail(self, snakemake_logs: list[str]) -> None:
        self._stop()
        causes = map(_cause, filter(None, self.failed_logs.values()))
        print(
            *dict.fromkeys(causes),
            "The run did not finish, so there is no new report. Its finished work is kept: correct "
            "the cause above, and give the same command again.",
            *(f"Snakemake's own log is {path}" for path in snakemake_logs),
            sep="\n",
            file=sys.stderr,
        )

    def _show_estimate(self) -> None:
        for line in self.estimator.describe():
            print(line, file=sys.stderr, flush=True)

    def _follow_dry_run(self, record: logging.LogRecord) -> bool:
        """Show the estimate with the table of jobs, because a dry run never calls `start`."""
        if getattr(record, "event", None) == LogEvent.RUN_INFO:
            self._show_estimate()
        return True

    def _follow(self, record: logging.LogRecord) -> bool:
        """Note what a record says of the jobs, and return whether the terminal shows it."""
        event, fields, message = getattr(record, "event", None), vars(record), record.getMessage()
        if event == LogEvent.JOB_INFO and (job := self.jobs.get(fields["jobid"])):
            job.started, job.ended = time.monotonic(), None
        elif event == LogEvent.JOB_FINISHED and (job := self.jobs.get(fields["job_id"])):
            job.ended = time.monotonic()
            self.failed_logs.pop(fields["job_id"], None)  # a cluster has retried it
        elif event in FAILURES:
            # If one job of a cluster's group fails, Snakemake reports the group, and then each job.
            group = fields.get("job_error_info") or [fields]
            logs = [Path(log) for failed in group for log in failed["log"]]
            for failed in group:
                if job := self.jobs.get(failed["jobid"]):
                    job.ended = time.monotonic()
                    self.failed_logs.setdefault(failed["jobid"], logs)
        elif message.startswith("Nothing to be done"):
            print("Nothing to be done: the results are up to date.", file=sys.stderr)
            self.succeed()
            return False
        is_repeated = event in FAILURES or any(map(message.count, ABOUT_A_FAILED_JOB))
        return not self.is_quiet or (record.levelno >= logging.WARNING and not is_repeated)

    def _status(self) -> str:
        now, jobs = time.monotonic(), list(self.jobs.values())
        done = sum(job.ended is not None for job in jobs) - len(self.failed_logs)
        failed = f", {len(self.failed_logs)} failed" if self.failed_logs else ""
        left = duration(estimate_time_left(jobs, now))
        return (
            f"{done} of {len(jobs)} jobs done{failed} after {duration(now - self.began)}; "
            f"about {left} left"
        )

    def _show_progress(self) -> None:
        if not sys.stderr.isatty():
            print(self._status(), file=sys.stderr, flush=True)
            while not self.stopped.wait(LINE_EVERY_S):
                print(self._status(), file=sys.stderr, flush=True)
            return
        with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
            live.console.show_cursor()  # or a killed run would leave it hidden
            while not self.stopped.wait(1):
                live.update(Text(self._status()), refresh=True)

    def _stop(self) -> None:
        self.stopped.set()
        if self.display.is_alive():
            self.display.join()


def _cause(logs: list[Path]) -> str:
    """Return the error message in a failed job's or group's logs, or else where to look for it."""
    texts = {log: log.read_text("utf-8", "replace") for log in logs if log.exists()}
    for text in texts.values():
        _, found, message = f"\n{text}".rpartition("\nError: ")
        if found:
            return f"Error: {message.strip()}"
    log = max(logs, key=lambda log: len(texts.get(log, "")))
    last_line = "".join(texts.get(log, "").strip().splitlines()[-1:]) or "nothing"
    return (
        f"Error: a job stopped unexpectedly, or was killed, for example for lack of memory. Its "
        f"log is {log}, and ends with: {last_line}"
    )

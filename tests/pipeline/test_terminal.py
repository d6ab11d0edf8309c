import logging
from types import SimpleNamespace

from snakemake_interface_logger_plugins.common import LogEvent

from nilm_effects.pipeline.terminal import Terminal
from nilm_effects.pipeline.time_left import TimedJob


def test_a_failed_group_on_a_cluster_shows_only_the_real_cause(tmp_path, capsys):
    settings = SimpleNamespace(verbose=False, printshellcmds=False)
    terminal = Terminal(SimpleNamespace(output_settings=settings, is_main_process=False), None)
    terminal.jobs = {1: TimedJob("resample", 1, 1), 2: TimedJob("load", 1, 1)}
    (tmp_path / "2.log").write_text("Error: 1.csv has a bad line\n")
    jobs = [{"jobid": n, "log": [str(tmp_path / f"{n}.log")]} for n in terminal.jobs]
    records = [{"event": LogEvent.GROUP_ERROR, "job_error_info": jobs}]
    for fields in records + [job | {"event": LogEvent.JOB_ERROR} for job in jobs]:
        terminal._follow(logging.makeLogRecord(fields | {"levelno": logging.ERROR}))
    terminal.fail([])
    errors = [line for line in capsys.readouterr().err.splitlines() if line.startswith("Error")]
    assert errors == ["Error: 1.csv has a bad line"]

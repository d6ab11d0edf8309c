import io
import os
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from nilm_effects import cli
from nilm_effects.models.training import backend
from nilm_effects.pipeline.speeds import FILE_VARIABLE

backend.start(threads=1)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_speeds(tmp_path_factory):
    """Keep the times of the tests' runs out of the user's record of this machine's speed."""
    os.environ[FILE_VARIABLE] = str(tmp_path_factory.mktemp("speeds") / "speeds.json")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "paper").is_dir():
        pytest.skip("needs the folder of recordings and expected results beside the checkout")
    return folder


class Command:
    """`nilm-effects`, run in this process and in a folder of its own."""

    def __init__(self, monkeypatch, capfd):
        self.monkeypatch, self.capfd = monkeypatch, capfd

    def _exit(self, args):
        self.monkeypatch.setattr(sys, "argv", ["nilm-effects", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        sys.stdout.flush()
        return stop.value.code

    def __call__(self, *args):
        assert self._exit(args) == 0
        return self.capfd.readouterr()

    def refusal(self, *args):
        message = self._exit(args)
        assert isinstance(message, str), "the command did not refuse"
        assert not self.capfd.readouterr().out
        return message

    def resample(self, *args):
        return pd.read_csv(io.StringIO(self("resample", *args).out), index_col="time")


@pytest.fixture
def command(monkeypatch, capfd, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Command(monkeypatch, capfd)

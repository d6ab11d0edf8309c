"""Locates the files that ship with the package, and writes files safely."""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nilm_effects.errors import UserError

PACKAGE = Path(__file__).parent
# A wheel carries the Snakefile, the config and the published tables inside the package.
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
PUBLISHED = SHIPPED / "data" / "published"
SCRATCH = ".unfinished"
SPARE_BYTES = 2**20


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block succeeds.

    The block may create a file or a folder there.
    """
    scratch = path.with_name(f"{SCRATCH}.{os.getpid()}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        for written in (scratch, *scratch.rglob("*")):  # flush, or a power cut could empty it
            descriptor = os.open(written, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)
        require_disk_space(path)
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise _disk_full_error(path) from None
    finally:
        remove(scratch)


def require_disk_space(path: Path) -> None:
    """Raise an error if the disk is nearly full, while Snakemake can still write its records."""
    total, _, free = shutil.disk_usage(path.resolve().parent)
    if total and free < SPARE_BYTES:
        raise _disk_full_error(path)


def _disk_full_error(path: Path) -> UserError:
    return UserError(
        f"{path}: the disk is full. Free some space and give the same command again; all that was "
        "finished is kept."
    )


def remove(path: Path) -> None:
    """Delete a file or a folder, if it exists."""
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()


def write_text(path: Path, text: str) -> None:
    """Write text atomically, in UTF-8 and with Unix line ends."""
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def link(source: Path, target: Path) -> None:
    """Make `target` a hard link to `source`, or a copy if the file system cannot link them."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def open_lock(path: Path) -> int:
    """Return the descriptor of a lock file, which is created if it is missing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)


def take_lock(descriptor: int, how: int) -> bool:
    """Call `flock`, and return False if another process holds the lock."""
    try:
        fcntl.flock(descriptor, how)
    except BlockingIOError:
        return False
    except OSError as error:  # some clusters' disks have no locks
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
    return True


class Busy(Exception):
    """Another process is writing the same file."""


@contextmanager
def one_at_a_time(path: Path, wait: bool) -> Iterator[None]:
    """Let one process at a time write `path`. The others wait, or else raise Busy."""
    lock = path.with_suffix(".lock")
    descriptor = open_lock(lock)
    try:
        if not take_lock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB):
            raise Busy
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
    finally:
        os.close(descriptor)

"""Starts Keras so that results repeat, and a job keeps to its threads and its share of a GPU."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any


@cache
def start(threads: int) -> dict[str, Any]:
    """Call before importing Keras. Returns the hardware that training will use."""
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    # TensorFlow leaves oneDNN off on some processors where it is much the faster.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = str(threads)
    with _quiet_unless(os.environ["TF_CPP_MIN_LOG_LEVEL"] != "3"):
        import keras

        if keras.backend.backend() == "tensorflow":
            import tensorflow

            tensorflow.get_logger().setLevel("ERROR")  # it takes each new fit for a retracing
            tensorflow.config.experimental.enable_op_determinism()
            device = tensorflow.config.list_logical_devices()[-1].device_type.lower()
        else:
            device = keras.distribution.list_devices()[0].partition(":")[0]
    return {"backend": keras.backend.backend(), "device": device, "threads": threads}


@contextmanager
def _quiet_unless(wanted: bool) -> Iterator[None]:
    """While it starts, TensorFlow ignores its log level and reports a missing GPU as an error."""
    stderr = os.dup(2)
    try:
        if not wanted:
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)

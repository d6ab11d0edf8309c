"""Starts Keras with reproducible results, and with limits on its threads and GPU memory."""

import hashlib
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from nilm_effects.errors import UserError
from nilm_effects.startup import fast_imports

BACKENDS = ("jax", "tensorflow")  # in order of preference
COMPILED_BYTES = 2**29  # beyond this, the compiled code that was used longest ago is deleted


def choose() -> str:
    """Return the back end in KERAS_BACKEND. If that is unset, set it to the first one installed."""
    name = os.environ.setdefault("KERAS_BACKEND", next(filter(find_spec, BACKENDS), BACKENDS[0]))
    if name not in BACKENDS:
        raise UserError(
            f"KERAS_BACKEND is '{name}', which is not supported. Unset it, or set it to tensorflow "
            "or jax."
        )
    return name


def default_threads() -> int:
    """Return the number of threads for training outside the workflow."""
    return min(os.cpu_count() or 1, 4)


@cache
def start(threads: int) -> dict[str, Any]:
    """Configure and import Keras, and return the back end and the hardware that it will use."""
    _configure()
    for pool in ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "PJRT_NPROC"):
        os.environ[pool] = str(threads)
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))  # for PyTorch
    with _quiet_unless(os.environ["TF_CPP_MIN_LOG_LEVEL"] != "3"), fast_imports():
        import keras

        if keras.backend.backend() == "tensorflow":
            import tensorflow

            tensorflow.get_logger().setLevel("ERROR")  # it warns of retracing at each new fit
            tensorflow.config.experimental.enable_op_determinism()
            device = tensorflow.config.list_logical_devices()[-1].device_type.lower()
        else:
            _keep_compiled_code()
            device = keras.distribution.list_devices()[0].partition(":")[0]
    return {"backend": keras.backend.backend(), "device": device, "threads": threads}


def preload() -> None:
    """Import Keras in a process that forks jobs. JAX opens no device until `start` is called."""
    if choose() == "jax":  # TensorFlow does not survive a fork
        _configure()
        import_module("keras")


def _configure() -> None:
    """Set what the back ends read when they are imported."""
    if choose() == "jax":
        # Keras would otherwise import TensorFlow, only to check the types of arrays.
        sys.modules.setdefault("tensorflow", None)  # type: ignore[arg-type]
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if "XLA_PYTHON_CLIENT_MEM_FRACTION" not in os.environ:  # JAX refuses both names together
        os.environ.setdefault("XLA_CLIENT_MEM_FRACTION", "0.5")
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_deterministic_ops=true")
    # TensorFlow leaves oneDNN off on some processors on which it is much faster.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def _keep_compiled_code() -> None:
    """Let JAX store compiled code in the user's cache folder, unless it has a folder already."""
    import jax

    # Code for one processor can crash another, and cluster nodes may share a home folder.
    instructions = repr(np.show_config("dicts")["SIMD Extensions"])
    processor = hashlib.sha256(instructions.encode()).hexdigest()[:12]
    folder = user_cache_path("nilm-effects") / "compiled" / processor
    if not jax.config.jax_compilation_cache_dir:
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_compilation_cache_max_size", COMPILED_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # If the folder cannot be used, JAX warns for each function and then compiles it as usual.
    warnings.filterwarnings("ignore", r"Error\s.*\scompilation\scache")


@contextmanager
def _quiet_unless(wanted: bool) -> Iterator[None]:
    """Hide standard error. At start-up, TensorFlow reports a missing GPU at any log level."""
    stderr = os.dup(2)
    try:
        if not wanted:
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)

"""Starts Keras so that results repeat, and a job keeps to its threads and its share of a GPU."""

import os
from typing import Any


def start(threads: int) -> dict[str, Any]:
    """Call before importing Keras. Returns the hardware that training will use."""
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    # TensorFlow leaves oneDNN off on some processors where it is much the faster.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = str(threads)
    import keras

    if keras.backend.backend() == "tensorflow":
        import tensorflow

        tensorflow.config.experimental.enable_op_determinism()
        device = "gpu" if tensorflow.config.list_physical_devices("GPU") else "cpu"
    else:
        device = keras.distribution.list_devices()[0].partition(":")[0]
    return {"backend": keras.backend.backend(), "device": device, "threads": threads}

"""Windows a second of our S2P and of stock Keras, in turn in one process, on a simulated house.

    .venv/bin/python benchmarks/s2p_speed.py [--days 120] [--epochs 5] [--repeats 3]

Each side is timed from the series in watts: building and compiling the network, cutting windows,
training and validating (stock: after each epoch, in batches of 512). Prediction is timed over
the test rows, again with the cutting. Only windows centred on a known row count as trained on.
Ours is timed for the same epochs, which take it a few seconds, and for its recipe's own length.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nilm_effects.config.datasets import Cleaning, Simulation, Source
from nilm_effects.config.households import Split, Training
from nilm_effects.datasets import HouseFiles
from nilm_effects.datasets.load import load
from nilm_effects.models.training import backend
from nilm_effects.models.training.recipes import Fit, recipe_for
from nilm_effects.preprocessing.resample import resample
from nilm_effects.preprocessing.split import DataSplit, split

WINDOW = 99


def simulated_house(days: int) -> DataSplit:
    source = Source(format="simulated", simulation=Simulation(days=days))
    with TemporaryDirectory() as folder:
        readings = load(source, HouseFiles("2", []), Cleaning(), Path(folder, "readings"))
        series = resample(readings, 60, Cleaning())
    return split(series, "washing_machine", Split(), 20)


def ours(parts: DataSplit, epochs: float | None) -> tuple[float, float]:
    from nilm_effects.models.training.batches import Batches
    from nilm_effects.models.training.window_trainer import train

    fit = Fit("s2p", 0, Training(epochs=epochs), 60, 20)
    drawn = Batches(parts.train, fit, fit.network, recipe_for(fit, int(parts.train.known.sum())))
    windows = sum(np.count_nonzero(~np.isnan(target_w)) for _, target_w in drawn)
    began = time.perf_counter()
    predict, _ = train(fit, parts.train, parts.validation, "ours")
    fitted = time.perf_counter()
    rows = len(predict(parts.test.bins, parts.test.aggregate_w))
    return windows / (fitted - began), rows / (time.perf_counter() - fitted)


def stock_keras(parts: DataSplit, epochs: int) -> tuple[float, float]:
    import stock

    began = time.perf_counter()
    (x, y), validation = (
        (
            stock.windows((rows.aggregate_w - 1800) / 600, WINDOW)[rows.known],
            rows.appliance_w[rows.known] / 200,
        )
        for rows in (parts.train, parts.validation)
    )
    model = stock.s2p(WINDOW)
    model.compile("adam", "mse", jit_compile=False)
    model.fit(x, y, batch_size=512, epochs=epochs, validation_data=validation, verbose=0)
    fitted = time.perf_counter()
    test = stock.windows((parts.test.aggregate_w - 1800) / 600, WINDOW)
    rows = len(model.predict(test, batch_size=512, verbose=0))
    return epochs * len(x) / (fitted - began), rows / (time.perf_counter() - fitted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=120)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(backend.start(os.cpu_count() or 1))
    parts = simulated_house(options.days)
    for _ in range(options.repeats):
        rates = {"as many epochs": ours(parts, options.epochs), "its own length": ours(parts, None)}
        slow = stock_keras(parts, options.epochs)
        print(f"stock: {slow[0]:,.0f} windows a second in training, {slow[1]:,.0f} in prediction")
        for length, fast in rates.items():
            times = np.divide(fast, slow).round(1)
            print(f"ours, {length}: {fast[0]:,.0f} ({times[0]}x), {fast[1]:,.0f} ({times[1]}x)")


if __name__ == "__main__":
    main()

"""`cnn1`, `cnn2` and `cnn3`: so many layers of convolution and pooling, then a dense one."""

from keras.layers import Conv1D, Dense, Flatten, Layer, MaxPooling1D, ReLU

from nilm_effects.models.block_recipes import BlockFit


def layers(fit: BlockFit, samples: int) -> list[Layer]:
    """Sizes are given for 900 samples, and shrink with a shorter view."""
    depth, found = len(fit.settings) // 3, []
    for n in range(1, depth + 1):
        shrink = min(samples / 900, 1) if n == 1 else 1
        width, pool = fit.settings[f"width_{n}"], fit.settings[f"pool_{n}"]
        width = min(width, max(3, round(width * shrink)))
        pool = max(1, round(pool * shrink))
        found += [
            Conv1D(fit.settings[f"filters_{n}"], width, padding="same"),
            MaxPooling1D(pool, padding="same"),
            ReLU(),  # the same as before the pool, on fewer numbers
        ]
    return [*found, Flatten(), Dense(64, activation="relu"), Dense(1)]

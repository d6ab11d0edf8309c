"""Trains and applies a user's PyTorch module. This is the only module that imports PyTorch.

The batches and the Keras loss function are the same as for every other network. Keras computes
the gradient of the loss with respect to the module's outputs, and PyTorch propagates it back to
the weights. This works on either Keras back end.
"""

from collections.abc import Sequence

import numpy as np
import torch

from nilm_effects.config.plugins import Plugin
from nilm_effects.errors import UserError
from nilm_effects.models.plugins.functions import reporting_errors
from nilm_effects.models.training.loop import adam
from nilm_effects.models.training.recipes import Recipe
from nilm_effects.models.training.steps import Batch, Loss, compile_loss_gradient
from nilm_effects.registry.models import Network

TRIAL_BATCH = 2  # windows, for checking the shape of the output
PREDICTION_BATCH = 128  # windows; attention layers need much memory for each


def seed_random_numbers(seed: int, step: int = 0) -> None:
    """Seed PyTorch for one training step, or with step 0 for the initial weights."""
    torch.manual_seed(int(np.random.SeedSequence([seed, step]).generate_state(1)[0]))


def count_outputs(module: torch.nn.Module, plugin: Plugin, window: int) -> int:
    """Return how many values the module outputs for each window."""
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    if not weights:
        raise UserError(f"{plugin.path}: its model has no weights to train. Add a layer with some.")
    inputs = torch.zeros((TRIAL_BATCH, 1, window), device=weights[0].device)
    with reporting_errors(plugin, f"(batch, 1, {window})"), torch.no_grad():
        outputs = module.eval()(inputs)
    if not isinstance(outputs, torch.Tensor):
        raise UserError(
            f"{plugin.path}: its model returns an object of type {type(outputs).__name__}. It must "
            "return one tensor, with the appliance's power."
        )
    if outputs.shape[:1] != (TRIAL_BATCH,):
        raise UserError(
            f"{plugin.path}: its model returns the shape {tuple(outputs.shape)} for a batch of "
            f"{TRIAL_BATCH} windows. The first axis of the output must be the batch."
        )
    return outputs.numel() // TRIAL_BATCH


class TorchWindowModel:
    """A PyTorch module as a `WindowModel`. Its weights are those of `state_dict`, in that order."""

    def __init__(
        self, module: torch.nn.Module, network: Network, plugin: Plugin, seed: int
    ) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.module, self.network = module.to(self.device), network
        self.plugin, self.seed = plugin, seed

    def forward(self, windows: np.ndarray) -> torch.Tensor:
        """Return the outputs, of shape (batch, values), for windows of shape (batch, window)."""
        inputs = torch.tensor(windows[:, None], dtype=torch.float32, device=self.device)
        return self.module(inputs).reshape(len(windows), -1)

    def predict_on_batch(self, windows: np.ndarray) -> np.ndarray:
        self.module.eval()
        parts = np.split(windows, range(PREDICTION_BATCH, len(windows), PREDICTION_BATCH))
        with reporting_errors(self.plugin, f"(batch, 1, {windows.shape[1]})"), torch.no_grad():
            return torch.cat([self.forward(part) for part in parts]).cpu().numpy()

    def get_weights(self) -> list[np.ndarray]:
        return _to_arrays(list(self.module.state_dict().values()))

    def set_weights(self, weights: Sequence[np.ndarray]) -> None:
        _assign(list(self.module.state_dict().values()), weights)

    def make_stepper(self, recipe: Recipe, loss: Loss) -> "TorchStepper":
        return TorchStepper(self, recipe, loss)


class TorchStepper:
    """Takes training steps with PyTorch's Adam, which gets the settings of the recipe's Adam."""

    def __init__(self, model: TorchWindowModel, recipe: Recipe, loss: Loss) -> None:
        self.model = model
        self.loss_and_gradient = compile_loss_gradient(loss)
        self.weights = [weight for weight in model.module.parameters() if weight.requires_grad]
        settings = adam(recipe)
        self.max_gradient_norm = settings.global_clipnorm
        self.optimizer = torch.optim.Adam(
            self.weights, betas=(settings.beta_1, settings.beta_2), eps=settings.epsilon
        )
        # Adam would create these in its first step, which is too late to restore a checkpoint.
        for weight in self.weights:
            self.optimizer.state[weight] = {
                "step": torch.tensor(0.0),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        self.steps_done = torch.tensor(0)

    def __call__(self, rate: float, batch: Batch) -> float:
        self.steps_done += 1
        # With a seed for each step, a resumed training draws the same dropout masks.
        seed_random_numbers(self.model.seed, int(self.steps_done))
        inputs, targets = batch
        self.model.module.train()
        self.optimizer.zero_grad()
        with reporting_errors(self.model.plugin, f"(batch, 1, {inputs.shape[1]})"):
            outputs = self.model.forward(inputs)
            loss, gradient = self.loss_and_gradient(targets, outputs.detach().cpu().numpy())
            torch.autograd.backward(outputs, outputs.new_tensor(np.asarray(gradient)))
        if self.max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.weights, self.max_gradient_norm)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        return float(loss)

    def current_model(self) -> TorchWindowModel:
        return self.model

    def get_state(self) -> list[np.ndarray]:
        return _to_arrays(self._state())

    def set_state(self, arrays: Sequence[np.ndarray]) -> None:
        _assign(self._state(), arrays)

    def _state(self) -> list[torch.Tensor]:
        moments = [
            tensor for weight in self.weights for tensor in self.optimizer.state[weight].values()
        ]
        return [*self.model.module.state_dict().values(), *moments, self.steps_done]


def _to_arrays(tensors: list[torch.Tensor]) -> list[np.ndarray]:
    return [tensor.cpu().numpy().copy() for tensor in tensors]


def _assign(tensors: list[torch.Tensor], arrays: Sequence[np.ndarray]) -> None:
    for tensor, array in zip(tensors, arrays, strict=True):
        if tensor.shape != array.shape:
            raise ValueError(f"expected the shape {tuple(tensor.shape)}, but got {array.shape}")
        tensor.copy_(torch.tensor(array))

"""The two neural comparison models: a one-dimensional convolutional network, and TabNet."""

import copy
import io
import warnings
from abc import ABC, abstractmethod
from contextlib import redirect_stdout

import numpy as np
import torch
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

from day28.models.concrete.joint import Rows
from day28.models.swarm import Settings

_CNN_BATCH, _CHECK_EVERY = 64, 25
_TABNET_BATCH, _TABNET_PATIENCE = 256, 25


class _Network(ABC):
    """Fitted on construction, with inputs and strength standardised on the training rows."""

    def __init__(self, settings: Settings, rows: Rows, stop: Rows | None, seed: int) -> None:
        self._scaler = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()).fit(rows.x)
        self._mean, self._spread = rows.y.mean(), rows.y.std() or 1.0
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._train(settings, self._scaled(rows), stop and self._scaled(stop), seed)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self._mean + self._spread * self._forward(self._scaler.transform(x).astype(np.float32)).ravel()

    def _scaled(self, rows: Rows) -> Rows:
        weight = np.ones(len(rows.y)) if rows.weight is None else rows.weight / rows.weight.mean()
        parts = self._scaler.transform(rows.x), (rows.y[:, None] - self._mean) / self._spread, weight
        return Rows(*(part.astype(np.float32) for part in parts))

    @abstractmethod
    def _train(self, settings: Settings, rows: Rows, stop: Rows | None, seed: int) -> None: ...

    @abstractmethod
    def _forward(self, x: np.ndarray) -> np.ndarray: ...


class Convolutional(_Network):
    """Two convolutions along the inputs, then a dense layer. With `stop`, it keeps its best weights."""

    def _train(self, settings: Settings, rows: Rows, stop: Rows | None, seed: int) -> None:
        channels, width, steps = int(settings["channels"]), rows.x.shape[1], int(settings["rounds"])
        self._layers = nn.Sequential(
            nn.Unflatten(1, (1, width)),
            nn.Conv1d(1, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(channels * width, 32),
            nn.ReLU(),
            nn.Linear(32, 1),
        )
        optimiser = torch.optim.AdamW(
            self._layers.parameters(), settings["learning_rate"], weight_decay=settings["decay"], fused=True
        )
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        x, y, weight = map(torch.from_numpy, rows)
        best, best_error = self._layers, np.inf
        for step, batch in enumerate(torch.randint(len(y), (steps, _CNN_BATCH)), 1):
            optimiser.zero_grad()
            (weight[batch, None] * (self._layers(x[batch]) - y[batch]) ** 2).mean().backward()
            optimiser.step()
            schedule.step()
            if stop and (step % _CHECK_EVERY == 0 or step == steps):
                error = float(np.mean((self._forward(stop.x) - stop.y) ** 2))
                if error < best_error:
                    best, best_error = copy.deepcopy(self._layers), error
        self._layers = best

    def _forward(self, x: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self._layers(torch.from_numpy(x)).numpy()


class TabNet(_Network):
    def _train(self, settings: Settings, rows: Rows, stop: Rows | None, seed: int) -> None:
        from pytorch_tabnet import TabNetRegressor

        self._model = TabNetRegressor(
            n_d=settings["width"],
            n_a=settings["width"],
            n_steps=settings["steps"],
            optimizer_params={"lr": settings["learning_rate"], "fused": True},
            # At the default, batch normalisation would lag far behind a training of a few hundred steps.
            momentum=0.3,
            seed=seed,
            verbose=0,
            device_name="cpu",
        )
        # The library prints and warns about early stopping, whatever `verbose` says.
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore", category=UserWarning):
            self._model.fit(
                rows.x,
                rows.y,
                eval_set=stop and [stop[:2]],
                weights=rows.weight,
                max_epochs=settings["rounds"],
                patience=_TABNET_PATIENCE,
                batch_size=min(_TABNET_BATCH, len(rows.y)),
            )

    def _forward(self, x: np.ndarray) -> np.ndarray:
        return self._model.predict(x)

"""The losses between a clustering and a draw.

Each is a function of three sums of f(size): over the clusters, over the draw's blocks, and over
their intersections. For the entropy losses f(x) = x ln x, and for the pair losses x (x - 1).
A draw is compared on the elements that it observes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import xlogy

from eatools._checks import check_choice, check_number
from eatools._errors import InputError, Keyword
from eatools.estimate._draws import Draws

LOSSES = ("vi", "binder", "ari", "nvi", "id", "nid", "vi_lb", "ari_approx")
_PAIR_LOSSES = ("binder", "ari", "ari_approx")


@dataclass(frozen=True)
class Loss:
    """A loss on partitions of ``n`` elements."""

    name: str
    n: int
    a: float = 1.0

    def __post_init__(self) -> None:
        check_choice("loss", self.name, LOSSES)
        if check_number("a", self.a, at_least=0, at_most=2) != 1 and not self.is_linear:
            raise InputError(
                Keyword("a", self.a),
                f" applies to the losses 'vi' and 'binder', not to {self.name!r}",
            )

    @property
    def is_linear(self) -> bool:
        """Whether the expected loss is a constant minus the search's score."""
        return self.name in ("vi", "binder")

    @property
    def is_per_sample(self) -> bool:
        """Whether each draw has a loss; the two approximations exist only as expectations."""
        return self.name not in ("vi_lb", "ari_approx")

    @property
    def attrs(self) -> dict[str, Any]:
        """The settings, for a result's ``attrs``."""
        units = {"units": "nats"} if self.name in ("vi", "id", "vi_lb") else {}
        return {"loss": self.name, "a": float(self.a), **units}

    @cached_property
    def f(self) -> np.ndarray:
        """f(0), ..., f(n + 1)."""
        x = np.arange(self.n + 2.0)
        return x * np.maximum(x - 1, 0) if self.name in _PAIR_LOSSES else xlogy(x, x)

    @property
    def code(self) -> int:
        """The number by which the kernels know this loss."""
        return LOSSES.index(self.name)

    def from_sums(self, joint: np.ndarray, clusters: Any, blocks: Any, n: Any = None) -> np.ndarray:
        """Return the losses from their sums, on ``n`` elements if not all. These all broadcast."""
        n = self.n if n is None else n
        if self.is_linear:
            above = self.a * (blocks - joint) + (2 - self.a) * (clusters - joint)
            # Equal partitions are at distance 0 exactly, whatever the rounding.
            return np.where(above > 1e-12 * self.f[n], above / self._scale(n), 0.0)

        from eatools.estimate import _loss_kernels

        parts = np.stack(np.broadcast_arrays(n, self.f[n], joint, clusters, blocks))
        return _loss_kernels.losses(self.code, parts.reshape(5, -1)).reshape(joint.shape)

    def _scale(self, n: Any) -> Any:
        return np.maximum(n, 1.0) ** (1 if self.name == "vi" else 2)

    def weighted(self, draws: Draws) -> Draws:
        """Return the draws under the weights with which the score stands for this linear loss."""
        if not draws.is_partial:
            return draws
        # A draw of one element holds nothing, and would take the most weight.
        weights = draws.weights * np.where(draws.n_observed > 1, 1.0, 1e-100)
        return draws.reweighted(weights / self._scale(draws.n_observed))

    def sums(self, draws: Draws, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the three sums for a clustering, per sample; the second may be one for all."""
        joint, blocks = draws.joint(labels, self.f), draws.own(self.f)
        if self.name == "ari_approx":
            joint, blocks = (np.full_like(x, (x * draws.weights).sum()) for x in (joint, blocks))
        return joint, draws.clusters(labels, self.f), blocks

    def per_sample(self, draws: Draws, labels: np.ndarray) -> np.ndarray:
        """Return the loss between a clustering and each draw."""
        if not self.is_per_sample:
            raise ValueError(f"the loss {self.name!r} is a mean, with no value per sample")
        return self.from_sums(*self.sums(draws, labels), draws.n_observed)

    def expected(self, draws: Draws, labels: np.ndarray) -> float:
        """Return the expected loss of a clustering."""
        if self.name == "vi_lb":
            return self.lower_bound(draws, labels)
        losses = self.from_sums(*self.sums(draws, labels), draws.n_observed)
        return float((losses * draws.weights).sum())

    def lower_bound(self, draws: Draws, labels: np.ndarray) -> float:
        """Return Wade and Ghahramani's stand-in for VI, which takes means before logarithms."""
        inside = 1 + draws.together(labels).shared
        in_all = 1 + draws.together(np.zeros_like(labels)).shared
        return float(np.log(np.bincount(labels)[labels] * in_all / inside**2).mean())

    def tangent(self, draws: Draws, labels: np.ndarray) -> tuple[Draws, float]:
        """Return the sample weights and price whose score best mimics the loss near ``labels``."""
        joint, clusters, blocks = self.sums(draws, labels)
        nudge = 1e-4 * self.f[self.n]
        here = self.from_sums(joint - nudge, clusters, blocks)
        by_joint = self.from_sums(joint - 2 * nudge, clusters, blocks) - here
        by_clusters = self.from_sums(joint - nudge, clusters + nudge, blocks) - here
        weights = draws.weights * np.maximum(by_joint, 1e-12)
        price = (draws.weights * by_clusters).sum() / weights.sum()
        return draws.reweighted(weights), float(np.clip(price, 0.01, 0.99))

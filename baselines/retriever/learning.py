"""A linear model that chooses among options. It both ranks passages and decides whether to answer."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]

PENALTY = 0.002
_MOST_STEPS = 100


def probabilities(scores: Matrix) -> Matrix:
    """The softmax of each row."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Matrix = powers / powers.sum(axis=1, keepdims=True)
    return shares


def fit(features: Matrix, worth: Matrix) -> Matrix:
    """The weights whose softmax best predicts the options that are worth something.

    `features` is cases × options × features, and `worth` is cases × options. The loss is convex, so
    Newton's method finds its one minimum, and no seed is needed.
    """
    worth = worth / worth.sum()
    case_worth = worth.sum(axis=1, keepdims=True)
    flat = features.reshape(-1, features.shape[2])
    weights = np.zeros(features.shape[2])

    def loss(tried: Matrix) -> float:
        chances = np.maximum(probabilities(features @ tried), 1e-300)
        return float(PENALTY * tried @ tried - (worth * np.log(chances)).sum())

    for _ in range(_MOST_STEPS):
        chances = probabilities(features @ weights)
        expected = (chances * case_worth).ravel()
        means = np.einsum("co,cof->cf", chances, features)
        slope = (expected - worth.ravel()) @ flat + 2 * PENALTY * weights
        curvature = (flat.T * expected) @ flat - (means * case_worth).T @ means
        step = np.linalg.solve(curvature + 2 * PENALTY * np.eye(len(weights)), slope)
        if np.abs(step).max() < 1e-6:
            break
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights

"""The monitor, which `job` defines."""

from baselines.training.job import Monitor

__all__ = ["Monitor"]

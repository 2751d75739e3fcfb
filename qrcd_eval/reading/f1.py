"""The metrics, as pure functions. docs/scoring/metrics.md has their definitions."""


def f1(shared: int, predicted: int, gold: int) -> float:
    """F1 from three sizes, in the organisers' order of operations so that the last digit agrees."""
    if shared == 0:
        return 0.0
    precision, recall = shared / predicted, shared / gold
    return (2 * precision * recall) / (precision + recall)

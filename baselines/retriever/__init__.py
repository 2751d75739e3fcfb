"""Baselines that find the passages which answer a question."""

"""Mending a run so that the organisers' checker accepts it."""

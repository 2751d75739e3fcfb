"""Runs: reading, checking and repairing a system's answers."""

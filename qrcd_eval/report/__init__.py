"""Intervals, comparisons, tables and charts. They see per-item scores, and nothing of any task."""

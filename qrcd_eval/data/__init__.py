"""Data files: where they come from, and their verified download."""

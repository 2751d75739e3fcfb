"""What a task consists of, and the values that all tasks share: runs, splits and per-item results."""

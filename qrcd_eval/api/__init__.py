"""The public functions. Each chooses the task first, and then leaves the work to it."""

"""One folder or file a task. Each holds only what is its own: its files, checks, measure and repairs."""

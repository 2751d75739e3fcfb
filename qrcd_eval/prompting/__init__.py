"""Asking a language model: the prompts, and the tasks that put them to any model through Inspect."""

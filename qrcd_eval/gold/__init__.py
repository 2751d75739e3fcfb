"""Making gold files from annotators' sheets."""

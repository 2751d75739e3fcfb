"""One training loop with its hardware and checkpoints, for readers and rerankers alike."""

"""Passage retrieval: given a question, rank the passages that answer it, or say that none does."""

"""A board as a competition on Codabench."""

"""The paper's reader, which scores the start and the end of an answer apart."""

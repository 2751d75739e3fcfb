"""Reading comprehension: given a question and a passage, find the spans that answer it."""

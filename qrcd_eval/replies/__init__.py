"""A language model's replies: their files, their markup, and the answers that they give."""

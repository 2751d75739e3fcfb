"""The reader that scores whole spans: its clues, its head, and its choice of answers."""

"""The text of the Qur'an, references to it, and quotes from it."""

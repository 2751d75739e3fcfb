"""Quotes of the Qur'an: finding them in a reply, and placing them in a passage."""

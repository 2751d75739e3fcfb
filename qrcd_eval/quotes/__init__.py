"""Finding the Qur'an's quotes in a free text, checking them, and counting them."""

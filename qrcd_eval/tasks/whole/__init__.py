"""The whole task: a question in, and answers from anywhere in the Qur'an out."""

"""The rules of Qur'an QA 2022."""

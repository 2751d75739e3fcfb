"""The rules of Qur'an QA 2023, Task B."""

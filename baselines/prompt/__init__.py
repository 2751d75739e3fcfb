"""A baseline that asks a language model behind an OpenAI-compatible server."""

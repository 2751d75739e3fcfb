"""Asking an OpenAI-compatible server. The `openai` client does the retrying."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import openai

from baselines.prompt.store import Reply
from qrcd_eval import QrcdError

KEY_VARIABLE = "OPENAI_API_KEY"
_ADVICE = {
    401: f"Set {KEY_VARIABLE} to a key for this server.",
    403: f"Check that the key in {KEY_VARIABLE} may use this model.",
    404: "Check --model, and --base-url, which usually ends in /v1.",
}
"""After these, no other request would succeed."""


class Server:
    def __init__(self, base_url: str, fields: Mapping[str, Any], *, retries: int, timeout: float) -> None:
        """`fields` go into every request, but for those that are None."""
        _check_address(base_url)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise QrcdError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
        self._fields = {name: value for name, value in fields.items() if value is not None}
        self.base_url = base_url
        # Local servers need no key, but the client insists on one.
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", max_retries=retries, timeout=timeout
        )

    def ask(self, pq_id: str, messages: Any, max_tokens: int) -> Reply:
        try:
            completion = self._client.chat.completions.create(
                model=self._fields["model"], messages=messages, extra_body=self._fields
            )
        except (openai.APIError, ValueError) as error:  # the latter is a body that is not JSON
            message = self._describe(error)
            if isinstance(error, openai.APIStatusError) and error.status_code in _ADVICE:
                raise QrcdError(f"{self.base_url}: {message} {_ADVICE[error.status_code]}") from None
            return Reply(pq_id, max_tokens, error=message)
        try:
            choice, usage = completion.choices[0], completion.usage
            return Reply(
                pq_id,
                max_tokens,
                choice.message.content or "",
                choice.finish_reason,
                model=completion.model,
                prompt_tokens=usage.prompt_tokens if usage else None,
                completion_tokens=usage.completion_tokens if usage else None,
            )
        except (AttributeError, LookupError, TypeError):  # the client does not check what it is sent
            return Reply(pq_id, max_tokens, error="The server's answer is not a chat completion.")

    def _describe(self, error: Exception) -> str:
        """Some servers repeat the key in an error."""
        status = f"HTTP {error.status_code}: " if isinstance(error, openai.APIStatusError) else ""
        message = str(error).removeprefix(f"Error code: {getattr(error, 'status_code', '')} - ")
        return f"{status}{(message.replace(self._key, '[key]') if self._key else message)[:300].rstrip('.')}."


def _check_address(base_url: str) -> None:
    """The address is recorded and shown, so it may hold no secret."""
    try:
        parts = urlsplit(base_url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not (usable and base_url.isprintable()):
        raise QrcdError("--base-url is not an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise QrcdError(f"--base-url may hold no password and no query. Put the key in {KEY_VARIABLE}.")

"""Asking an OpenAI-compatible server. The `openai` client does the retrying."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import openai

from baselines.prompt.store import Reply, limit_of
from qrcd_eval import QrcdError

KEY_VARIABLE = "OPENAI_API_KEY"
_ADVICE = {
    401: f"Set {KEY_VARIABLE} to a key for this server.",
    403: f"Check that the key in {KEY_VARIABLE} may use this model.",
    404: "Check --model, and --base-url, which usually ends in /v1.",
}


class Server:
    def __init__(self, base_url: str, fields: Mapping[str, Any], *, retries: int, timeout: float) -> None:
        """`fields` go into every request, but for those that are None."""
        _check_address(base_url)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise QrcdError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
        self._fields = {name: value for name, value in fields.items() if value is not None}
        self.limit = limit[1] if (limit := limit_of(fields)) else None
        self.base_url = base_url
        # Local servers need no key, but the client insists on one.
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", max_retries=retries, timeout=timeout
        )

    def ask(self, item_id: str, messages: Any) -> Reply:
        fields = self._fields
        try:
            completion = self._client.chat.completions.create(
                model=fields["model"], messages=messages, extra_body=fields
            )
        except (openai.APIError, ValueError) as error:  # the latter is a body that is not JSON
            message = self._describe(error)
            if isinstance(error, openai.APIStatusError):
                if _wants_the_newer_name(error) and "max_tokens" in fields:
                    renamed = {name: value for name, value in fields.items() if name != "max_tokens"}
                    self._fields = {"max_completion_tokens": fields["max_tokens"]} | renamed
                    return self.ask(item_id, messages)
                if advice := _advice(error, fields):
                    raise QrcdError(f"{self.base_url}: {message} {advice}") from None
            return Reply(item_id, self.limit, error=message)
        try:
            choice, usage = completion.choices[0], completion.usage
            if choice.message is None and not choice.finish_reason:
                raise LookupError
            return Reply(
                item_id,
                self.limit,
                getattr(choice.message, "content", None) or "",  # a filter may leave no message
                choice.finish_reason,
                model=completion.model,
                prompt_tokens=getattr(usage, "prompt_tokens", None),
                completion_tokens=getattr(usage, "completion_tokens", None),
                refusal=getattr(choice.message, "refusal", None) or None,
            )
        except (AttributeError, LookupError, TypeError):  # the client does not check what it is sent
            return Reply(item_id, self.limit, error="The server's answer is not a chat completion.")

    def _describe(self, error: Exception) -> str:
        """Some servers repeat the key in an error."""
        status = f"HTTP {error.status_code}: " if isinstance(error, openai.APIStatusError) else ""
        message = str(error).removeprefix(f"Error code: {getattr(error, 'status_code', '')} - ")
        return f"{status}{(message.replace(self._key, '[key]') if self._key else message)[:300].rstrip('.')}."


def _wants_the_newer_name(error: openai.APIStatusError) -> bool:
    """OpenAI's reasoning models reject `max_tokens`, and name the field that has the same meaning."""
    said = str(error)
    return error.status_code == 400 and "max_completion_tokens" in said and "unsupported" in said.lower()


def _advice(error: openai.APIStatusError, fields: Mapping[str, Any]) -> str | None:
    """For an error after which no other request would succeed."""
    if error.status_code not in (400, 422):
        return _ADVICE.get(error.status_code)
    if "response_format" in fields and "response_format" in f"{error} {error.param}":
        return "This server or model takes no such response_format. Leave out --json-schema."
    if str(error.code).startswith("unsupported") and str(error.param) in fields:
        return f"""To leave that field to the server, give --extra '{{"{error.param}": null}}'."""
    return None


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

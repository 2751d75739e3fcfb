"""Asking an OpenAI-compatible server, and keeping keys out of what is stored. The `openai` client retries."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from qrcd_eval import QrcdError
from qrcd_eval.arabic.letters import has_arabic
from qrcd_eval.replies.files import is_complete

KEY_VARIABLE = "OPENAI_API_KEY"
LIMIT_FIELDS = ("max_completion_tokens", "max_tokens")
"""A request's names for the limit of a reply's length. OpenAI's reasoning models take only the first."""
_ADVICE = {
    401: f"Set {KEY_VARIABLE} to a key for this server.",
    403: f"Check that the key in {KEY_VARIABLE} may use this model.",
    404: "Check --model, and --base-url, which usually ends in /v1.",
}
_FILTERED = re.compile("content_filter|recitation|safety|prohibited|refusal", re.I)
_SETTINGS = re.compile(
    "model|stop|reasoning(_effort)?|thinking|verbosity|service_tier|chat_template_kwargs"
    r"|response_format|structured_outputs|guided_\w+|json_schema|grammar"
)
"""The fields whose texts are known to hold no key."""
_PLAIN_WORD = re.compile("[A-Z]?[a-z]{1,15}")
_SHORTEST_KEY = 6
"""Local servers are given stand-ins such as `x`, which a reply may hold by chance."""


@dataclass
class Reply:
    """One line of the replies file, in the form that `qrcd-eval fix` reads."""

    pq_id: str
    max_tokens: int | None
    """None where the request set no limit."""
    response: str | None = None
    finish_reason: str | None = None
    error: str | None = None
    model: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    refusal: str | None = None
    shown: Sequence[str] | None = None

    def __post_init__(self) -> None:
        """Some servers send their counts as strings."""
        self.max_tokens, self.prompt_tokens, self.completion_tokens = (
            int(digits[1]) if (digits := re.fullmatch(r"([0-9]{1,18})(\.0)?", str(count))) else None
            for count in (self.max_tokens, self.prompt_tokens, self.completion_tokens)
        )

    @property
    def complete(self) -> bool:
        return is_complete(self.finish_reason) and not (self.error or self.refusal)

    @property
    def at_limit(self) -> bool:
        return str(self.finish_reason).lower() in ("length", "max_tokens")

    @property
    def blocked(self) -> str | None:
        """Why the model refused, or the server's filter stopped it."""
        return self.refusal or (self.finish_reason if _FILTERED.match(str(self.finish_reason)) else None)

    def settles(self, limit: int | None) -> bool:
        """One that reached the limit is asked for again only where there may now be more room."""
        if self.at_limit:
            return self.max_tokens >= limit if self.max_tokens and limit else self.max_tokens == limit
        return self.complete or bool(self.blocked)


def limit_of(fields: Mapping[str, Any]) -> Any:
    return next((fields[name] for name in LIMIT_FIELDS if fields.get(name) is not None), None)


class Secrets:
    """The key in the environment, and any text among a request's fields that is not a known setting."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.key = os.environ.get(KEY_VARIABLE, "").strip()
        self._found = {self.key}
        ways = {name: self.scrubbed if _SETTINGS.fullmatch(name) else self._hide for name in fields}
        self.hidden = {name: _texts(ways[name], value) for name, value in fields.items()}
        """The fields to store. A checksum shows a change, but is too short to confirm a guess."""

    def _hide(self, text: str) -> str:
        """A server may repeat only a part. Plain words and Arabic may belong to an answer."""
        parts = (part for part in re.findall(r"[\w-]+", text, re.A) if not _PLAIN_WORD.fullmatch(part))
        self._found.update(parts, [] if has_arabic(text) else [text.strip()])
        return f"[checksum {sha256(ascii(text).encode()).hexdigest()[:4]}]"

    def scrubbed(self, text: str) -> str:
        for secret in sorted(self._found, key=len, reverse=True):
            text = text.replace(secret, "[key]") if len(secret) >= _SHORTEST_KEY else text
        return text

    def out_of(self, reply: Reply) -> Reply:
        """Some servers repeat a key, in an error or in a reply."""
        said = ("response", "finish_reason", "error", "model", "refusal")
        return replace(reply, **{name: _texts(self.scrubbed, getattr(reply, name)) for name in said})


def _texts(change: Callable[[str], str], value: Any) -> Any:
    """The JSON value with each of its texts changed."""
    if isinstance(value, Mapping):
        return {name: _texts(change, inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_texts(change, inner) for inner in value]
    return change(value) if isinstance(value, str) else value


class Server:
    def __init__(self, base_url: str, fields: Mapping[str, Any], *, retries: int, timeout: float) -> None:
        """`fields` go into every request, but for those that are None."""
        import openai

        _check_address(base_url)
        self.secrets = Secrets(fields)
        if not (self.secrets.key.isascii() and self.secrets.key.isprintable()):
            raise QrcdError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
        self._fields = {name: value for name, value in fields.items() if value is not None}
        self.base_url, self.limit = base_url, limit_of(fields)
        key = self.secrets.key or "none"  # local servers need none, but the client insists on one
        self._client = openai.OpenAI(base_url=base_url, api_key=key, max_retries=retries, timeout=timeout)

    def ask(self, item_id: str, messages: Any) -> Reply:
        import openai

        fields = self._fields
        try:
            completion = self._client.chat.completions.create(
                model=fields["model"], messages=messages, extra_body=fields
            )
        except (openai.APIError, ValueError) as error:  # the latter is a body that is not JSON
            status = getattr(error, "status_code", None)
            said = self.secrets.scrubbed(str(error)).removeprefix(f"Error code: {status} - ")
            message = f"{f'HTTP {status}: ' if status else ''}{said[:300].rstrip('.')}."
            # OpenAI's reasoning models reject `max_tokens`, and name the field that has the same meaning.
            if "max_tokens" in fields and "max_completion_tokens" in said and "unsupported" in said.lower():
                renamed = {name: value for name, value in fields.items() if name != "max_tokens"}
                self._fields = {"max_completion_tokens": fields["max_tokens"]} | renamed
                return self.ask(item_id, messages)
            if status and (advice := _advice(error, fields)):
                raise QrcdError(f"{self.base_url}: {message} {advice}") from None
            return Reply(item_id, self.limit, error=message)
        try:
            choice, usage = completion.choices[0], completion.usage
            if choice.message is None and not choice.finish_reason:
                raise LookupError
            reply = Reply(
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
        return self.secrets.out_of(reply)


def _advice(error: Any, fields: Mapping[str, Any]) -> str | None:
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

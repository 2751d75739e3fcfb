"""A job's two files beside its run: the replies, and the record of how they were got."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qrcd_eval import QrcdError
from qrcd_eval.io import check_version, read_bytes, read_json, read_json_lines, write_file, write_json

FORMAT_VERSION = 2
"""Version 1 has no `refusal`, and its replies give --max-tokens even where --extra set the limit."""
LIMIT_FIELDS = ("max_completion_tokens", "max_tokens")
"""A request's names for the limit of a reply's length. OpenAI's reasoning models take only the first."""
_ELSEWHERE = "Choose another -o."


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

    def __post_init__(self) -> None:
        """Some servers send their counts as strings."""
        self.max_tokens, self.prompt_tokens, self.completion_tokens = (
            int(digits[1]) if (digits := re.fullmatch(r"([0-9]{1,18})(\.0)?", str(count))) else None
            for count in (self.max_tokens, self.prompt_tokens, self.completion_tokens)
        )

    @property
    def cut_off(self) -> bool:
        return str(self.finish_reason).lower() in ("length", "max_tokens")

    @property
    def blocked(self) -> str | None:
        """Why the model refused, or the server's filter stopped it."""
        filtered = re.match("content_filter|recitation|safety", str(self.finish_reason), re.IGNORECASE)
        return self.refusal or (self.finish_reason if filtered else None)

    @property
    def complete(self) -> bool:
        return not (self.error or self.cut_off or self.blocked)

    def settles(self, limit: int | None) -> bool:
        """A failed request is made again, and so is one that was cut off where there may now be more room."""
        if self.cut_off:
            return self.max_tokens >= limit if self.max_tokens and limit else self.max_tokens == limit
        return not self.error


def limit_of(fields: Mapping[str, Any]) -> tuple[str, int] | None:
    """The field of a request that limits the reply, and its value."""
    return next(((name, fields[name]) for name in LIMIT_FIELDS if fields.get(name) is not None), None)


class Store:
    def __init__(self, run: Path) -> None:
        self.replies_file = run.with_suffix(".replies.jsonl")
        self.record_file = run.with_suffix(".record.json")
        self.replies: list[Reply] = []
        self._adding = threading.Lock()

    @contextmanager
    def open(self, record: Mapping[str, Any]) -> Iterator[None]:
        """Keep other jobs out, and take up the stored replies. The lock ends with its process."""
        replies = self.replies_file.resolve()
        lock = FileLock(replies.with_name(f".{replies.name}.lock"), timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise QrcdError(
                f"Another job is writing {self.replies_file}. Wait for it to end, or choose another -o."
            ) from None
        except OSError as error:
            raise QrcdError(f"Cannot write {self.replies_file}: {str(error.strerror).lower()}.") from None
        try:
            self._take_up(record["settings"])
            self.write_record(record)
            yield
        finally:
            lock.release()

    def add(self, reply: Reply) -> None:
        with self._adding, self.replies_file.open("ab") as stream:
            stream.write(_line(reply))
            self.replies.append(reply)

    def standing(self) -> list[Reply]:
        """For each item, its first complete reply, or else its latest."""
        kept: dict[str, Reply] = {}
        for reply in self.replies:
            if reply.pq_id not in kept or not kept[reply.pq_id].complete:
                kept[reply.pq_id] = reply
        return list(kept.values())

    def write_record(self, record: Mapping[str, object]) -> None:
        write_json(self.record_file, {"version": FORMAT_VERSION, **record})

    def _take_up(self, settings: Mapping[str, Any]) -> None:
        """Unless the replies answer other prompts, or come from another model."""
        stored: Any = read_json(self.record_file) if self.record_file.exists() else None
        if stored is not None:
            if not (isinstance(stored, dict) and isinstance(stored.get("settings"), dict)):
                raise QrcdError(f"{self.record_file} was not written by `baselines prompt`. {_ELSEWHERE}")
            check_version(self.record_file, stored.get("version"), FORMAT_VERSION)
        if self.replies_file.exists():
            self.replies = self._read_replies()
        if all(reply.error for reply in self.replies):
            return
        if stored is None:
            raise QrcdError(f"{self.replies_file} has lost its record, {self.record_file}. {_ELSEWHERE}")
        before, now = _without_limit(stored["settings"]), _without_limit(settings)
        if changed := [key for key in now | before if before.get(key) != now.get(key)]:
            raise QrcdError(
                f"{self.replies_file} holds replies to another job, which differs in: "
                f"{', '.join(changed)}. Choose another -o, or use the settings in {self.record_file}."
            )
        if stored["version"] == 1 and (extra := stored["settings"]["extra"]).keys() & LIMIT_FIELDS:
            _, limit = limit_of(extra) or (None, None)
            self.replies = [replace(reply, max_tokens=limit) for reply in self.replies]
            write_file(self.replies_file, b"".join(map(_line, self.replies)))

    def _read_replies(self) -> list[Reply]:
        self._mend_last_line()
        replies = []
        for number, fields in read_json_lines(self.replies_file):
            try:
                replies.append(Reply(**fields))
            except TypeError:
                raise QrcdError(
                    f"{self.replies_file}: line {number} was not written by `baselines prompt`. {_ELSEWHERE}"
                ) from None
        return replies

    def _mend_last_line(self) -> None:
        """A job that is killed while it writes leaves the start of a line."""
        whole, newline, last = read_bytes(self.replies_file).rpartition(b"\n")
        if last and self.record_file.exists():
            try:
                json.loads(last)
            except ValueError:
                last = b""
            write_file(self.replies_file, whole + newline + (last and last + b"\n"))


def _line(reply: Reply) -> bytes:
    return (json.dumps(asdict(reply), ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")


def _without_limit(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A job may go on with a higher limit."""
    if not isinstance(extra := settings.get("extra"), dict):
        return dict(settings)
    return {**settings, "extra": {name: extra[name] for name in extra.keys() - LIMIT_FIELDS}}

"""A job's two files beside its run: the replies, and the record of how they were got."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from qrcd_eval import QrcdError
from qrcd_eval.kit import read_bytes, read_json, read_json_lines, write_file, write_json

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Reply:
    """One line of the replies file, in the form that `qrcd-eval fix` reads."""

    pq_id: str
    max_tokens: int
    response: str | None = None
    finish_reason: str | None = None
    error: str | None = None
    model: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None

    def settles(self, max_tokens: int) -> bool:
        """A failed request is made again, and so is one that was cut off at a lower limit."""
        return not self.error and not (self.finish_reason == "length" and self.max_tokens < max_tokens)


class Store:
    def __init__(self, run: Path) -> None:
        self.replies_file = run.with_suffix(".replies.jsonl")
        self.record_file = run.with_suffix(".record.json")
        self.replies: list[Reply] = []
        self._lock = threading.Lock()

    def open(self, record: Mapping[str, Any]) -> None:
        """Take up the stored replies, unless they answer other prompts or come from another model."""
        if self.replies_file.exists():
            self.replies = self._read_replies()
        if any(not reply.error for reply in self.replies):
            stored = self._read_settings()
            if changed := [key for key, value in record["settings"].items() if stored.get(key) != value]:
                raise QrcdError(
                    f"{self.replies_file} holds replies to another job, which differs in: "
                    f"{', '.join(changed)}. Choose another -o, or use the settings in {self.record_file}."
                )
        self.write_record(record)

    def add(self, reply: Reply) -> None:
        line = json.dumps(asdict(reply), ensure_ascii=False) + "\n"
        with self._lock, self.replies_file.open("ab") as stream:
            stream.write(line.encode("utf-8", "backslashreplace"))
            self.replies.append(reply)

    def write_record(self, record: Mapping[str, object]) -> None:
        write_json(self.record_file, {"version": FORMAT_VERSION, **record})

    def _read_replies(self) -> list[Reply]:
        self._mend_last_line()
        replies = []
        for number, fields in read_json_lines(self.replies_file):
            try:
                replies.append(Reply(**fields))
            except TypeError:
                raise QrcdError(
                    f"{self.replies_file}: line {number} was not written by `baselines prompt`. "
                    "Choose another -o."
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

    def _read_settings(self) -> dict[str, Any]:
        record = read_json(self.record_file)
        version = record.get("version") if isinstance(record, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise QrcdError(f"{self.record_file} is from a later release. Upgrade qrcd-eval.")
        if version != FORMAT_VERSION or not isinstance(record.get("settings"), dict):
            raise QrcdError(f"{self.record_file} was not written by `baselines prompt`. Choose another -o.")
        return dict(record["settings"])

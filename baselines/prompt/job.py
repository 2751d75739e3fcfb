"""A job that can be resumed: it stores each reply as it arrives, beside the record of how they were got."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from baselines.prompt.server import LIMIT_FIELDS, Reply, Secrets, limit_of
from qrcd_eval import QrcdError
from qrcd_eval.io import check_version, read_bytes, read_json, read_json_lines, write_file, write_json
from qrcd_eval.prompting.prompts import Item

FORMAT_VERSION = 3
"""Version 2 may hold keys, lists no passages shown, and gives --temperature even where --extra set it.
Version 1 also has no `refusal`, and its replies give --max-tokens even where --extra set the limit."""
FAILURES_IN_A_ROW = 10
"""After so many, the fault is the server's or the settings', and not an item's."""
_ELSEWHERE = "Choose another -o."


class Job:
    def __init__(self, run: Path) -> None:
        self.replies_file = run.with_suffix(".replies.jsonl")
        self.record_file = run.with_suffix(".record.json")
        self.replies: list[Reply] = []

    @contextmanager
    def open(self, record: Mapping[str, Any], items: Sequence[Item] = ()) -> Iterator[None]:
        """Keep other jobs out, and take up the stored replies. The lock ends with its process."""
        replies = self.replies_file.resolve()
        lock = FileLock(replies.with_name(f".{replies.name}.lock"), timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise QrcdError(
                f"Another job is writing {self.replies_file}. Wait for it, or choose another -o."
            ) from None
        except OSError as error:
            raise QrcdError(f"Cannot write {self.replies_file}: {str(error.strerror).lower()}.") from None
        try:
            self._take_up(record["settings"], items)
            self.write_record(record)
            yield
        finally:
            lock.release()

    def unsettled(self, items: Sequence[Item], limit: int | None) -> list[Item]:
        """What was never asked comes first, so that requests which fail for good hold nothing up."""
        asked = {reply.pq_id for reply in self.replies}
        settled = {reply.pq_id for reply in self.replies if reply.settles(limit)}
        return sorted((item for item in items if item.id not in settled), key=lambda item: item.id in asked)

    def ask_all(
        self, items: Sequence[Item], ask: Callable[[Item], Reply], workers: int, advance: Callable[[], None]
    ) -> None:
        """Each worker stores its own reply, so those under way are kept when the job is interrupted."""
        stop, adding = threading.Event(), threading.Lock()
        asked_before = {reply.pq_id for reply in self.replies}

        def work(item: Item) -> Reply | None:
            try:
                if reply := None if stop.is_set() else ask(item):
                    with adding, self.replies_file.open("ab") as stream:
                        stream.write(_line(reply))
                        self.replies.append(reply)
            except Exception:
                stop.set()
                raise
            return reply

        with ThreadPoolExecutor(workers) as pool:
            try:
                failures = 0
                for done in as_completed([pool.submit(work, item) for item in items]):
                    reply = done.result()
                    advance()
                    if not (reply and reply.error):
                        failures = 0
                    elif reply.pq_id not in asked_before and (failures := failures + 1) == FAILURES_IN_A_ROW:
                        raise QrcdError(
                            f"{failures} requests in a row failed, the last with: {reply.error} "
                            "Check the server, then repeat the command to go on."
                        )
            finally:
                stop.set()

    def standing(self) -> list[Reply]:
        """For each item, its first complete reply, or else its latest."""
        kept: dict[str, Reply] = {}
        for reply in self.replies:
            if reply.pq_id not in kept or not kept[reply.pq_id].complete:
                kept[reply.pq_id] = reply
        return list(kept.values())

    def usage(self) -> dict[str, object]:
        """Of all stored replies, those that were asked again included."""
        answered = [reply for reply in self.replies if not reply.error]
        return {
            "models": sorted({str(reply.model) for reply in answered if reply.model}),
            "replies": len(answered),
            "failed_requests": len(self.replies) - len(answered),
            "cut_off": sum(not (reply.complete or reply.blocked) for reply in answered),
            "blocked": sum(bool(reply.blocked) for reply in answered),
            "prompt_tokens": sum(reply.prompt_tokens or 0 for reply in answered),
            "completion_tokens": sum(reply.completion_tokens or 0 for reply in answered),
            "replies_without_token_counts": sum(reply.completion_tokens is None for reply in answered),
        }

    def write_record(self, record: Mapping[str, object]) -> None:
        write_json(self.record_file, {"version": FORMAT_VERSION, **record})

    def _take_up(self, settings: Mapping[str, Any], items: Sequence[Item]) -> None:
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
        extra = given if isinstance(given := stored["settings"].get("extra"), dict) else {}
        secrets, is_old = Secrets(extra), stored["version"] < FORMAT_VERSION
        before = _compared(stored["settings"], secrets.hidden if is_old else extra)
        now = _compared(settings, settings.get("extra", {}))
        if changed := [key for key in now | before if before.get(key) != now.get(key)]:
            raise QrcdError(
                f"{self.replies_file} holds replies to another job, which differs in: "
                f"{', '.join(changed)}. Choose another -o, or use the settings in {self.record_file}."
            )
        if is_old:
            shown = {item.id: item.shown for item in items}
            self.replies = [secrets.out_of(replace(r, shown=shown.get(r.pq_id))) for r in self.replies]
            if stored["version"] == 1 and extra.keys() & LIMIT_FIELDS:
                self.replies = [replace(reply, max_tokens=limit_of(extra)) for reply in self.replies]
            write_file(self.replies_file, b"".join(map(_line, self.replies)))

    def _read_replies(self) -> list[Reply]:
        """A job that is killed while it writes leaves the start of a line."""
        whole, newline, last = read_bytes(self.replies_file).rpartition(b"\n")
        if last and self.record_file.exists():
            try:
                json.loads(last)
            except ValueError:
                last = b""
            write_file(self.replies_file, whole + newline + (last and last + b"\n"))
        replies = []
        for number, fields in read_json_lines(self.replies_file):
            try:
                replies.append(Reply(**fields))
            except TypeError:
                fault = f"{self.replies_file}: line {number} was not written by `baselines prompt`."
                raise QrcdError(f"{fault} {_ELSEWHERE}") from None
        return replies


def _line(reply: Reply) -> bytes:
    return (json.dumps(asdict(reply), ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")


def _compared(settings: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """A job may go on with a higher limit."""
    others = {name: value for name, value in extra.items() if name not in (*LIMIT_FIELDS, "temperature")}
    return {**settings, "temperature": extra.get("temperature", settings.get("temperature")), "extra": others}

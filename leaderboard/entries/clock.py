"""Points in time. Each has its zone, so that a deadline means the same to every team."""

from __future__ import annotations

from datetime import UTC, datetime

from qrcd_eval.kit import TomlTable

EXAMPLE = "2025-05-31T23:59:59-12:00"


def present() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def take_time(table: TomlTable, key: str) -> datetime | None:
    time: datetime | None = table.take(key, datetime, None)
    if time and (problem := fault(time)):
        raise table.error(f"{key} {problem}")
    return time


def fault(time: datetime) -> str | None:
    if time.tzinfo is None:
        return f"needs a time zone, as in {EXAMPLE}; a Z at the end means UTC"
    return None if 1970 <= time.year <= 5000 else "must lie between the years 1970 and 5000"


def shown(time: datetime) -> str:
    return time.isoformat(timespec="seconds")

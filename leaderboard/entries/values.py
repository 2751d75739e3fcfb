"""The values that settings and entries hold: names and addresses that are safe in a path and in a page, and
times, each with its zone, so that a deadline means the same to every team.
"""

from __future__ import annotations

import re
import unicodedata
from datetime import UTC, datetime

from qrcd_eval import QrcdError
from qrcd_eval.toml_table import TomlTable

EXAMPLE_TIME = "2025-05-31T23:59:59-12:00"
SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_WEB_ADDRESS = re.compile(r"https?://[^\s/\x00-\x1f\x7f][^\s\x00-\x1f\x7f]*")
_NO_ADDRESS = "is no web address. It must start with https:// or http://"
_LOOKALIKES = str.maketrans(
    "авеһіјкмнорсѕтухԁԛԝ" + "αβεζηικμνορτυχ" + "ıi10" + "یىکةہ",  # Cyrillic, Greek, Latin, Arabic script
    "abehljkmhopcstyxdqw" + "abezhlkmnoptyx" + "lllo" + "ييكهه",
    "\u0640\u115f\u1160",  # tatweel, and the two letters that are blank
)


def outline(name: str) -> str:
    """What names that a reader could take for each other have in common."""
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_LOOKALIKES)
    return "".join(filter(str.isalnum, letters))


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:80].strip("-")


def web_address(url: str, where: str) -> str:
    if not _WEB_ADDRESS.fullmatch(url):
        raise QrcdError(f"{where}: {url[:80]} {_NO_ADDRESS}.")
    return url


def take_address(table: TomlTable, key: str, *, required: bool = False) -> str:
    url: str = table.take(key, str) if required else table.take(key, str, "")
    if (url or required) and not _WEB_ADDRESS.fullmatch(url):
        table.fault(key, f"{key} {url[:80]} {_NO_ADDRESS}")
    return url


def present() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def take_time(table: TomlTable, key: str) -> datetime | None:
    time: datetime | None = table.take(key, datetime, None)
    if time and (problem := time_fault(time)):
        table.fault(key, f"{key} {problem}")
        return None
    return time


def time_fault(time: datetime) -> str | None:
    if time.tzinfo is None:
        return f"needs a time zone, as in {EXAMPLE_TIME}; a Z at the end means UTC"
    return None if 1970 <= time.year <= 5000 else "must lie between the years 1970 and 5000"


def shown_time(time: datetime) -> str:
    return time.isoformat(timespec="seconds")

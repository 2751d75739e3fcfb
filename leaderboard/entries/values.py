"""The values that settings and entries hold: names and addresses that are safe in a path and in a page, and
times, each with its zone, so that a deadline means the same to every team.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from qrcd_eval import QrcdError
from qrcd_eval.io import TextFile, csv_table

EXAMPLE_TIME = "2025-05-31T23:59:59-12:00"
SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_WEB_ADDRESS = re.compile(r"https?://[^\s/\x00-\x1f\x7f][^\s\x00-\x1f\x7f]*")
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


def _address(url: str) -> str:
    if not _WEB_ADDRESS.fullmatch(url):
        raise ValueError(f"{url[:80]} is no web address. It must start with https:// or http://")
    return url


def web_address(url: str, where: str) -> str:
    try:
        return _address(url)
    except ValueError as error:
        raise QrcdError(f"{where}: {error}.") from None


def present() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def zoned(time: datetime) -> datetime:
    if time.tzinfo is None:
        raise ValueError(f"needs a time zone, as in {EXAMPLE_TIME}; a Z at the end means UTC")
    if not 1970 <= time.year <= 5000:
        raise ValueError("must lie between the years 1970 and 5000")
    return time


def parse_time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"must be a time such as {EXAMPLE_TIME}") from None
    return zoned(time)


def shown_time(time: datetime) -> str:
    return time.isoformat(timespec="seconds")


def named_rows(path: Path, columns: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The place of each row of a table, and its cells by their columns' names in lower case."""
    table = csv_table(TextFile.read(path), lambda cells: set(columns) <= set(map(str.lower, cells)))
    if table is None:
        raise QrcdError(f"{path} needs a header with the columns {', '.join(columns)}.")
    names = [name.lower() for name in table[0].cells]
    return ((f"{path}, line {r.line}", dict(zip_longest(names, r.cells, fillvalue=""))) for r in table[1])


Address = Annotated[str, AfterValidator(_address)]
Time = Annotated[datetime, AfterValidator(zoned)]
Count = Annotated[int, Field(ge=1)]
MAY_BE_EMPTY = BeforeValidator(lambda value: value or None)

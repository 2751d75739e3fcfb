"""Names and addresses that are safe in a path and in a page."""

from __future__ import annotations

import re
import unicodedata

from qrcd_eval import QrcdError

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


def web_address(url: str, where: str) -> str:
    if not _WEB_ADDRESS.fullmatch(url):
        raise QrcdError(f"{where}: {url[:80]} is no web address. It must start with https:// or http://.")
    return url

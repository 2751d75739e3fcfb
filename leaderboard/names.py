"""Names and addresses that are safe in a path and in a page."""

from __future__ import annotations

import re

from qrcd_eval import QrcdError

SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_WEB_ADDRESS = re.compile(r"https?://[^\s/\x00-\x1f\x7f][^\s\x00-\x1f\x7f]*")


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:80].strip("-")


def web_address(url: str, where: str) -> str:
    if not _WEB_ADDRESS.fullmatch(url):
        raise QrcdError(f"{where}: {url[:80]} is no web address. It must start with https:// or http://.")
    return url

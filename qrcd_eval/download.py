"""Verified download, with retries and a second address."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from threading import Thread

import requests

from qrcd_eval.io import MAX_BYTES, TOO_LARGE

ATTEMPTS = 3
PAUSE_SECONDS = 0.5
CONTACT_SECONDS = 6.0
"""How long one address may keep us waiting for a reply, over all attempts. Two make under 15 seconds."""
STALL_SECONDS = 30.0

_OnProgress = Callable[[int, int | None], None]


class DownloadError(Exception):
    pass


def download(copies: Iterable[Sequence[str]], sha256: str | None, on_progress: _OnProgress) -> list[bytes]:
    """The files of the first copy whose bytes, joined, are the right ones. A copy is a list of addresses."""
    reasons = []
    files: list[bytes] = []

    def of_several(done: int, size: int | None) -> None:
        on_progress(sum(map(len, files)) + done, None)

    for urls in copies:
        files.clear()
        try:
            for url in urls:
                files.append(_with_retries(url, of_several if len(urls) > 1 else on_progress))
            if sha256 in (None, hashlib.sha256(b"".join(files)).hexdigest()):
                return files
            reasons.append("the address served a file with the wrong checksum")
        except DownloadError as error:
            reasons.append(str(error))
    raise DownloadError("; ".join(dict.fromkeys(reasons)))


def _with_retries(url: str, on_progress: _OnProgress) -> bytes:
    deadline = time.monotonic() + CONTACT_SECONDS
    for attempt in range(ATTEMPTS):
        if attempt:
            time.sleep(PAUSE_SECONDS)
        try:
            with _contact(url, deadline) as response:
                if response.ok:
                    try:
                        return _body(response, on_progress)
                    finally:  # the server is there: time spent receiving is not time spent waiting
                        deadline = time.monotonic() + CONTACT_SECONDS
                reason = f"HTTP {response.status_code}"
                if response.status_code < 500 and response.status_code != 429:
                    break
        except TimeoutError:
            raise DownloadError("no reply from the network") from None
        except requests.exceptions.SSLError:
            raise DownloadError("the server's certificate could not be verified") from None
        except requests.RequestException:
            reason = "the network connection failed"
    raise DownloadError(reason)


def _contact(url: str, deadline: float) -> requests.Response:
    """Wait for the headers in a thread: a socket's time-out covers neither DNS nor a host's many IPs."""
    reply: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            reply.set_result(requests.get(url, stream=True, timeout=STALL_SECONDS))
        except Exception as error:
            reply.set_exception(error)

    Thread(target=ask, daemon=True).start()
    return reply.result(deadline - time.monotonic())


def _body(response: requests.Response, on_progress: _OnProgress) -> bytes:
    length = response.headers.get("Content-Length", "")
    total = int(length) if length.isdecimal() and "Content-Encoding" not in response.headers else None
    data = bytearray()
    for chunk in response.iter_content(2**16):
        data += chunk
        if len(data) > MAX_BYTES:
            raise DownloadError(TOO_LARGE)
        on_progress(len(data), total)
    return bytes(data)

"""Verified download, with retries and a second address."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Thread

import requests

from qrcd_eval.io import MAX_BYTES, TOO_LARGE

ATTEMPTS = 3
PAUSE_SECONDS = 0.5
CONTACT_SECONDS = 6.0
"""How long one address may keep us waiting for a reply, over all attempts. Two make under 15 seconds."""
STALL_SECONDS = 30.0


class DownloadError(Exception):
    pass


def download(
    urls: Sequence[str], sha256: str | None, on_progress: Callable[[int, int | None], None]
) -> bytes:
    """The file from the first address that serves the right bytes."""
    reasons = []
    for url in urls:
        try:
            data = _with_retries(url, on_progress)
        except DownloadError as error:
            reasons.append(str(error))
            continue
        if sha256 in (None, hashlib.sha256(data).hexdigest()):
            return data
        reasons.append("the address served a file with the wrong checksum")
    raise DownloadError("; ".join(dict.fromkeys(reasons)))


def _with_retries(url: str, on_progress: Callable[[int, int | None], None]) -> bytes:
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


def _body(response: requests.Response, on_progress: Callable[[int, int | None], None]) -> bytes:
    length = response.headers.get("Content-Length", "")
    total = int(length) if length.isdecimal() and "Content-Encoding" not in response.headers else None
    data = bytearray()
    for chunk in response.iter_content(2**16):
        data += chunk
        if len(data) > MAX_BYTES:
            raise DownloadError(TOO_LARGE)
        on_progress(len(data), total)
    return bytes(data)

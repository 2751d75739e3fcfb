"""The data folder: files are verified on every use, and downloaded on first need."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from pathlib import Path

from qrcd_eval.core.advice import Advice, advice
from qrcd_eval.core.errors import DataUnavailableError, QrcdError
from qrcd_eval.core.files import read_bytes, write_file
from qrcd_eval.data.catalog import Source

OnProgress = Callable[[int, int | None], None]
"""Takes the bytes received so far, and the total if it is known."""


def _silent(name: str) -> AbstractContextManager[OnProgress]:
    return nullcontext(lambda done, total: None)


progress_display = ContextVar("progress_display", default=_silent)
"""The commands put a progress bar here; the library prints nothing."""


def data_folder() -> Path:
    if folder := os.environ.get("QRCD_DATA_DIR"):
        return Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("qrcd-eval")


def location(source: Source) -> Path:
    return source.shipped or data_folder() / source.name


def at_hand(source: Source) -> bool:
    return location(source).exists()


def fetch(source: Source) -> Path:
    """The verified file, downloaded if it is not at hand."""
    path = location(source)
    if not path.exists():
        write_file(path, _download(source))
    elif source.sha256 and (found := hashlib.sha256(read_bytes(path)).hexdigest()) != source.sha256:
        fault = (
            f"{path} has the wrong checksum: SHA-256 {found}, not {source.sha256}. It was left as it is. "
            "Move it away to have it downloaded again; a gold file of your own goes with "
        )
        raise QrcdError(advice(fault, Advice("--gold", "load_gold"), "."))
    return path


def _download(source: Source) -> bytes:
    reason = "QRCD_OFFLINE is set"
    if os.environ.get("QRCD_OFFLINE", "0") in ("", "0"):
        from qrcd_eval.data.download import DownloadError, download

        try:
            with progress_display.get()(source.name) as on_progress:
                return download(source, on_progress)
        except DownloadError as error:
            reason = str(error)
    raise DataUnavailableError(
        f"{source.name} is not at hand and could not be downloaded ({reason}). "
        f"Get it from {' or '.join(source.urls)} and save it under that name in {data_folder()}"
    )

"""Zip files that carry installed Python code to a machine that can't fetch it."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from collections.abc import Mapping
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from qrcd_eval import QrcdError

_OF_THE_INSTALLER = ("INSTALLER", "RECORD", "REQUESTED", "direct_url.json", "uv_cache.json")


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def installed(distribution: str, *packages: str) -> dict[str, bytes]:
    """These packages as they are imported here, with their distribution's metadata and licence."""
    try:
        listed = metadata.files(distribution) or []
    except metadata.PackageNotFoundError:
        raise QrcdError(f"{distribution} is to be copied, so it must be installed with pip.") from None
    files = {
        file.as_posix(): file.read_binary()
        for file in listed
        if file.parts[0].endswith(".dist-info") and file.name not in _OF_THE_INSTALLER
    }
    for package in packages:
        spec = find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in folder.rglob("*"):
            if path.is_file() and path.parent.name != "__pycache__":
                files[path.relative_to(folder.parent).as_posix()] = path.read_bytes()
    return files


def own_wheel() -> tuple[str, bytes]:
    """The name and content of a wheel of this very program."""
    files = installed("qrcd-eval", "qrcd_eval", "baselines", "leaderboard")
    stem = f"qrcd_eval-{metadata.version('qrcd-eval')}"
    record = f"{stem}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in sorted(files.items())]
    return f"{stem}-py3-none-any.whl", zipped(files | {record: "".join([*lines, f"{record},,\n"]).encode()})


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()

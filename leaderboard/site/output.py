"""Putting a finished site into its folder, without touching what others put there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from qrcd_eval import QrcdError
from qrcd_eval.io import check_version, read_text, write_file

MANIFEST = ".leaderboard-files"
FORMAT_VERSION = 1
_HEADER = f"# version {FORMAT_VERSION}: the files that `leaderboard build` wrote, and may replace or delete"


def write_site(out: Path, files: Mapping[str, bytes]) -> None:
    ours = _read_manifest(out / MANIFEST)
    changed = [name for name, data in files.items() if not _holds(out / name, data)]
    for name in changed:
        path = out / name
        if path.is_symlink() or (path.exists() and (name not in ours or not path.is_file())):
            raise QrcdError(
                f"{path} was not written by this command, so it stays. Move it, or build elsewhere."
            )
    _write_manifest(out, ours | files.keys())  # first, so that an interrupted build still knows its own
    for name in changed:
        write_file(out / name, files[name])
    for name in ours - files.keys():
        path = out / name
        if path.is_file() and path.resolve().is_relative_to(out.resolve()):
            path.unlink()
            with suppress(OSError):  # a folder that still holds something stays
                for folder in list(Path(name).parents)[:-1]:
                    (out / folder).rmdir()
    _write_manifest(out, files)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _read_manifest(path: Path) -> set[str]:
    if not path.exists():
        return set()
    header, _, names = read_text(path).partition("\n")
    version = re.match("# version ([0-9]{1,9})", header)
    check_version(path, version and int(version[1]), FORMAT_VERSION)
    return set(names.splitlines())


def _write_manifest(out: Path, names: Iterable[str]) -> None:
    write_file(out / MANIFEST, "\n".join([_HEADER, *sorted(names)]) + "\n")

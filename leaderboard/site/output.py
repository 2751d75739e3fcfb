"""Putting a finished site into its folder, without touching what others put there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from qrcd_eval import QrcdError
from qrcd_eval.kit import read_text, write_file

MANIFEST = ".leaderboard-files"
_HEADER = "# version 1: the files that `leaderboard build` wrote, and may replace or delete"


def write_site(out: Path, files: Mapping[str, bytes]) -> None:
    ours = set(read_text(out / MANIFEST).splitlines()[1:]) if (out / MANIFEST).exists() else set()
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


def _write_manifest(out: Path, names: Iterable[str]) -> None:
    write_file(out / MANIFEST, "\n".join([_HEADER, *sorted(names)]) + "\n")

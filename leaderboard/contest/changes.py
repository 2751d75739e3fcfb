"""Which files differ between the accepted state of a leaderboard and a proposed one."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from leaderboard.entries.config import Config
from leaderboard.entries.submissions import METADATA

_MACHINERY = (".github", ".gitattributes", ".gitignore")
"""The workflows see the secret gold, and the other two decide what is checked out and committed."""


def differ(accepted: Path, proposed: Path) -> bool:
    return _contents(accepted) != _contents(proposed)


def present(path: Path) -> bool:
    return _contents(path) is not None


def maintainers_files(accepted: Config, proposed: Config) -> Iterator[Path]:
    """The changed ones among the files that no team may touch. The settings themselves must be equal."""
    pairs = [
        (accepted.scores, proposed.scores),
        (accepted.register, proposed.register),
        (accepted.reported, proposed.reported),
    ]
    for name in _MACHINERY:
        if (accepted.path.parent / name).exists():
            pairs.append((accepted.path.parent / name, proposed.path.parent / name))
    for old, new in zip(accepted.boards.values(), proposed.boards.values(), strict=True):
        pairs.append((old.input_file, new.input_file))
        if new.gold_file and (new.gold_file.exists() or not new.secret):
            pairs.append((old.gold_file, new.gold_file))
    yield from (new for old, new in pairs if old and new and differ(old, new))
    if proposed.submissions.is_symlink() and differ(accepted.submissions, proposed.submissions):
        yield proposed.submissions


def folders(accepted: Config, proposed: Config) -> list[str]:
    """The names of whatever was added, changed or removed among the submissions."""
    old, new = accepted.submissions, proposed.submissions
    names = {path.name for root in (old, new) for path in root.glob("*")}
    return sorted(name for name in names if differ(old / name, new / name))


def stray_entries(accepted: Config, proposed: Config) -> list[Path]:
    """The new or changed metadata that lies outside the submissions, and in no other leaderboard."""
    root, found = proposed.path.parent, []
    for name, inner, files in os.walk(root):
        folder = Path(name)
        if folder == proposed.submissions or (folder != root and proposed.path.name in files):
            inner.clear()
        else:
            inner[:] = [name for name in inner if not name.startswith(".")]
            found += [folder / name for name in files if name.casefold() == METADATA]
    return sorted(path for path in found if differ(accepted.path.parent / path.relative_to(root), path))


def _contents(path: Path) -> object:
    """A link is never followed, and an empty folder is as good as none, as in git."""
    if path.is_symlink():
        return path.readlink()
    if path.is_dir():
        return {inner.name: found for inner in path.iterdir() if (found := _contents(inner))} or None
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()

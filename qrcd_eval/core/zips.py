"""Taking a run out of a zip, without unpacking more than the limit, whatever size the zip declares."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from copy import copy
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZIP_BZIP2, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from qrcd_eval.core.errors import RunError
from qrcd_eval.core.files import MAX_BYTES, TOO_LARGE
from qrcd_eval.core.findings import COMMON

_STEP = 4096
"""zipfile unpacks all that it reads of an LZMA member at once, so it is given little at a time."""


def unzip_run(run: str, data: bytes, suffixes: Sequence[str]) -> tuple[str, bytes]:
    """The name and the content of the zip's one run."""
    try:
        with ZipFile(BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            runs = _runs_among(names, suffixes)
            if len(runs) != 1:
                listing = ", ".join(names[:20]) + (", …" if len(names) > 20 else "") or "nothing"
                finding = COMMON.finding(
                    "zip-contents", f"The zip holds {len(runs) or 'no'} runs. In it: {listing}."
                )
            elif (member := archive.getinfo(runs[0])).file_size > MAX_BYTES:
                finding = COMMON.finding("unreadable", f"Cannot read it: unpacked, {TOO_LARGE}.")
            else:
                return PurePosixPath(runs[0]).name, _unpack(archive, member)
    except Exception as error:  # each decompressor has errors of its own
        finding = COMMON.finding("unreadable", f"Cannot read it: the zip is damaged or encrypted ({error}).")
    raise RunError(run, [finding])


def _runs_among(names: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    visible = [name for name in names if not PurePosixPath(name).name.startswith(".")]  # macOS adds twins
    by_suffix = ([name for name in visible if name.lower().endswith(suffix)] for suffix in suffixes)
    return next(filter(None, by_suffix), [])


def _unpack(archive: ZipFile, member: ZipInfo) -> bytes:
    """At most the declared size is unpacked. A member that holds more fails its checksum."""
    if member.compress_type != ZIP_BZIP2:
        with archive.open(member) as stream:
            return b"".join(iter(lambda: stream.read(_STEP), b""))
    # Even one step of bzip2 can hold gigabytes, so bz2 itself unpacks it, since it stops when asked to.
    import bz2

    packed = copy(member)
    packed.compress_type, packed.file_size = ZIP_STORED, member.compress_size
    del packed.CRC
    with archive.open(packed) as stream, bz2.open(stream) as unpacked:
        data = unpacked.read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise BadZipFile(f"Bad CRC-32 for file {member.filename!r}")
    return data

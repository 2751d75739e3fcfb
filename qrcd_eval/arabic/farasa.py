"""The real Farasa, a Java program, through farasapy."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qrcd_eval.arabic.segmenters import DIACRITICS, Segmenter, strip_prefixes
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import PathLike

_LETTERS = "ء-غف-ي"
_ARABIC_RUN = re.compile(f"[{_LETTERS}][{_LETTERS}{DIACRITICS}]*")
_WORDS_A_LINE = 200


class Farasa(Segmenter):
    """One running JVM. The signature holds the jar's checksum, since builds differ."""

    def __init__(self, jar: PathLike | None = None) -> None:
        self._jar = _find_jar(jar)
        with self._jar.open("rb") as stream:
            self.name = f"farasa-{hashlib.file_digest(stream, 'sha256').hexdigest()[:8]}"
        self._known: dict[str, str] = {}
        self._process: Any = self._start()

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a JVM of its own, once it meets a new word."""
        return vars(self) | {"_process": None}

    def _start(self) -> Any:
        try:
            from farasa.segmenter import FarasaSegmenter
        except ImportError:
            raise QrcdError(
                "Farasa needs farasapy. In a clone of qrcd-eval, run: pip install '.[farasa]'"
            ) from None
        if not shutil.which("java"):
            raise QrcdError("Farasa needs Java, and there is no `java` on the PATH. Install a Java runtime.")
        # farasapy makes a folder under `base_dir`, where it is installed, and never uses it in this mode.
        with TemporaryDirectory() as scratch, self._talking():
            relocated = type("FarasaSegmenter", (FarasaSegmenter,), {"base_dir": Path(scratch)})
            # Its disk cache ignores which jar answered, and would keep a dead JVM's empty reply.
            return relocated(
                interactive=True, binary_path=str(self._jar), cache=False, logging_level="CRITICAL"
            )

    def segment(self, words: list[str]) -> list[str]:
        """Each word with `+` between its parts.

        Farasa breaks a word up at a digit or a foreign letter. So it gets each run of Arabic letters as a
        word, and the rest stays as it is.
        """
        runs = dict.fromkeys(_ARABIC_RUN.findall(" ".join(words)))
        new = [run for run in runs if run not in self._known]
        for start in range(0, len(new), _WORDS_A_LINE):
            self._learn(new[start : start + _WORDS_A_LINE])
        return [_ARABIC_RUN.sub(lambda run: self._known[run[0]], word) for word in words]

    def _learn(self, runs: list[str]) -> None:
        self._process = self._process or self._start()
        with self._talking():
            received = self._process.segment(re.sub(f"[{DIACRITICS}]", "", " ".join(runs))).split()
        if len(received) != len(runs):
            raise QrcdError(
                f"Farasa returned {len(received)} words for {len(runs)}, starting at {runs[0]}: "
                f"its JVM has died, or it splits a word. Try `java -jar {self._jar}` by hand."
            )
        self._known.update(zip(runs, received, strict=True))

    def stems(self, words: list[str]) -> list[str]:
        return [strip_prefixes(word) for word in self.segment(words)]

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # farasapy raises bare Exceptions
            raise QrcdError(f"Farasa stopped ({error}). Try `java -jar {self._jar}` by hand.") from None


def _find_jar(jar: PathLike | None) -> Path:
    """farasapy would download a jar with TLS unverified and no checksum, so the user names one."""
    named = jar or os.environ.get("FARASA_JAR")
    if not named:
        raise QrcdError(
            "Farasa needs its jar. Get FarasaSegmenterJar.jar from QCRI, and name it with --farasa-jar or "
            "the variable FARASA_JAR."
        )
    if not Path(named).is_file():
        raise QrcdError(f"There is no Farasa jar at {named}. Check the path.")
    return Path(named).resolve()

"""The real Farasa, a Java program, through farasapy."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qrcd_eval.arabic.normalise import strip_prefixes
from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import PathLike

_ARABIC_LETTER = re.compile("[ء-ي]")
_WORDS_A_LINE = 200


class Farasa(Segmenter):
    """One running JVM. The signature holds the jar's checksum, since builds differ."""

    def __init__(self, jar: PathLike | None = None) -> None:
        try:
            from farasa.segmenter import FarasaSegmenter
        except ImportError:
            raise QrcdError(
                "Farasa needs farasapy. In a clone of qrcd-eval, run: pip install '.[farasa]'"
            ) from None
        self._jar = _find_jar(jar)
        if not shutil.which("java"):
            raise QrcdError("Farasa needs Java, and there is no `java` on the PATH. Install a Java runtime.")
        with self._jar.open("rb") as stream:
            self.name = f"farasa-{hashlib.file_digest(stream, 'sha256').hexdigest()[:8]}"
        self._known: dict[str, str] = {}
        with self._talking():
            # farasapy's disk cache ignores which jar answered, and would keep a dead JVM's empty reply.
            self._process = FarasaSegmenter(
                interactive=True, binary_path=str(self._jar), cache=False, logging_level="CRITICAL"
            )

    def segment(self, words: list[str]) -> list[str]:
        """Each word with `+` between its parts. A word without an Arabic letter has no parts."""
        new = [w for w in dict.fromkeys(words) if w not in self._known and _ARABIC_LETTER.search(w)]
        for start in range(0, len(new), _WORDS_A_LINE):
            sent = new[start : start + _WORDS_A_LINE]
            with self._talking():
                received = self._process.segment(" ".join(sent)).split()
            if len(received) != len(sent):
                raise QrcdError(
                    f"Farasa returned {len(received)} words for {len(sent)}, starting at {sent[0]}: "
                    f"its JVM has died, or it splits a word. Try `java -jar {self._jar}` by hand."
                )
            self._known.update(zip(sent, received, strict=True))
        return list(map(self._known.get, words, words))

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
            "Farasa needs its jar. Get FarasaSegmenterJar.jar from QCRI, "
            "and name it with --farasa-jar or the variable FARASA_JAR."
        )
    if not Path(named).is_file():
        raise QrcdError(f"There is no Farasa jar at {named}. Check the path.")
    return Path(named).resolve()

"""The one family of errors that the library raises."""

from __future__ import annotations

from collections.abc import Sequence

from qrcd_eval.core.advice import Advice, Voice, advice, worded
from qrcd_eval.core.findings import Finding


class QrcdError(Exception):
    """Something that the user can mend. The message says what, where and how.

    `str` words it for a caller in Python. Code that shows it, or builds on it, takes `message`.
    """

    @property
    def message(self) -> str | Advice:
        return self.args[0] if self.args and isinstance(self.args[0], Advice) else super().__str__()

    def worded(self, voice: Voice) -> str:
        return worded(self.message, voice)

    def __str__(self) -> str:
        return self.worded("python")


class DataUnavailableError(QrcdError):
    """A data file is not at hand and could not be downloaded."""


class NotSupportedError(QrcdError):
    """A job that a task does not offer."""


class RunError(QrcdError):
    """A run that cannot be scored without guessing; `findings` holds every reason."""

    def __init__(self, run: str, findings: Sequence[Finding]) -> None:
        super().__init__(run, findings)
        self.run = run
        self.findings = tuple(findings)

    @property
    def message(self) -> Advice:
        more = f" (and {len(self.findings) - 1} more)" if len(self.findings) > 1 else ""
        return advice(f"{self.run}: ", self.findings[0].sentence, more)

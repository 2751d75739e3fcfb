"""The one family of errors that the library raises."""

from __future__ import annotations

from collections.abc import Sequence

from qrcd_eval.core.findings import Finding


class QrcdError(Exception):
    """Something that the user can mend. The message says what, where and how."""


class DataUnavailableError(QrcdError):
    """A data file is not at hand and could not be downloaded."""


class RunError(QrcdError):
    """A run that cannot be scored without guessing; `findings` holds every reason."""

    def __init__(self, run: str, findings: Sequence[Finding]) -> None:
        super().__init__(run, findings)
        self.run = run
        self.findings = tuple(findings)

    def __str__(self) -> str:
        more = f" (and {len(self.findings) - 1} more)" if len(self.findings) > 1 else ""
        return f"{self.run}: {self.findings[0]}{more}"

"""Scoring the runs that a command names, and naming them in its tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from qrcd_eval import terminal
from qrcd_eval.api import score
from qrcd_eval.checking import MOSTLY_MISSING
from qrcd_eval.detect import Selector
from qrcd_eval.findings import QrcdError
from qrcd_eval.model import MISSING, Result


def score_all(
    runs: Sequence[str], choice: Selector, *, brief: bool = False, only_answered: bool = False
) -> list[Result]:
    """The results of the runs that can be scored. Warnings and refusals go to standard error.

    With `only_answered`, the caller will leave out what is missing, so that draws no warning.
    """
    results: list[Result] = []
    reported = set()
    for run in runs:
        try:
            result = score(run, choice)
        except QrcdError as error:
            if str(error) not in reported:  # a fault of the gold is the same for every run
                terminal.show_error(error)
            reported.add(str(error))
            continue
        if choice.detects and not any(result.split is earlier.split for earlier in results):
            terminal.note(f"Split {result.split.name}, found from the run's ids.")
        findings = [f for f in result.findings if not (only_answered and f.code == MISSING)]
        if brief and findings:
            codes = ", ".join(dict.fromkeys(finding.code for finding in findings))
            terminal.warn(f"{run}: {codes}. `qrcd-eval validate` has the details.")
            if pilot := next((f for f in findings if f.rule == MOSTLY_MISSING), None):
                terminal.warn(f"{run}: {pilot.message} {pilot.remedy}")
        else:
            terminal.show_findings(run, findings, severity="warning")
        results.append(result)
    return results


def short_names(results: Sequence[Result]) -> list[str]:
    """File names, each with as many of its folders as tell it from the other runs."""
    paths = [Path(result.run) for result in results]
    suffixes = {Path(result.run): result.split.task.suffix for result in results}
    endings = {
        path: [
            str(Path(*path.parts[-n:])).removesuffix(suffixes[path]) for n in range(1, len(path.parts) + 1)
        ]
        for path in paths
    }
    uses = Counter(chain.from_iterable(endings.values()))
    return [next((name for name in endings[path] if uses[name] == 1), str(path)) for path in paths]

from __future__ import annotations

from leaderboard.cli import common
from leaderboard.config import read_config
from leaderboard.pipeline import assess
from qrcd_eval.cli import shell
from qrcd_eval.text.display import counted


def check(config: common.ConfigOption = common.DEFAULT_CONFIG) -> None:
    """Validate and rescore every submission, for CI. It writes no score and runs nothing of a submitter's."""
    outcome = assess(read_config(config), rescore=True)
    common.report(outcome)
    runs = sum(len(entry.runs) for entry in outcome.submissions)
    shell.say(
        f"Checked {counted(len(outcome.submissions), 'submission')} with {counted(runs, 'run')}: no fault.",
        "green",
    )

"""The `leaderboard` program."""

from leaderboard.cli import entering, organising
from qrcd_eval.terminal import make_app, run_app

app = make_app("A static Qur'an QA leaderboard whose numbers are recomputed from the runs.")
for command in (
    entering.add,
    entering.check,
    entering.accept,
    organising.build,
    organising.table,
    organising.init,
    organising.bundle,
):
    app.command()(command)


def main() -> None:
    run_app(app, "settings")

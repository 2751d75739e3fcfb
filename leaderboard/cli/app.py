"""The `leaderboard` program."""

from leaderboard.cli import add, build, check
from qrcd_eval.cli.shell import make_app, run_app

app = make_app("A static Qur'an QA leaderboard whose numbers are recomputed from the runs.")
for command in (add.add, check.check, build.build):
    app.command()(command)


def main() -> None:
    run_app(app)

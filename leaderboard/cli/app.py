"""The `leaderboard` program."""

from leaderboard.cli import accept, add, build, check
from qrcd_eval.cli.shell import make_app, run_app

app = make_app("A static Qur'an QA leaderboard whose numbers are recomputed from the runs.")
for command in (add.add, check.check, accept.accept, build.build):
    app.command()(command)


def main() -> None:
    run_app(app)

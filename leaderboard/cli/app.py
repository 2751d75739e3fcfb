"""The `leaderboard` program."""

from leaderboard.cli import accept, add, build, bundle, check, init, table
from qrcd_eval.terminal import make_app, run_app

app = make_app("A static Qur'an QA leaderboard whose numbers are recomputed from the runs.")
for command in (add.add, check.check, accept.accept, build.build, table.table, init.init, bundle.bundle):
    app.command()(command)


def main() -> None:
    run_app(app, "settings")

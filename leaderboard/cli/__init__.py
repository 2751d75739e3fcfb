"""The `leaderboard` command: one thin module a subcommand."""

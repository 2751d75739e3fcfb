"""The `baselines` command: one thin module a subcommand."""

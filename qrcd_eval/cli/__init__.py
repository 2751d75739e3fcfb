"""The `qrcd-eval` command: one thin module a subcommand. Only these modules print or exit."""

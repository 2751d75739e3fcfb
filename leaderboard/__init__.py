"""A static leaderboard whose numbers are recomputed from the runs. The command is the interface."""

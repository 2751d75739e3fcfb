from leaderboard.entries.values import present as present

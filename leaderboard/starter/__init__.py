"""What `leaderboard init` writes."""

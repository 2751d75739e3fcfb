"""What a leaderboard holds: its settings, its boards, the submissions and the published results."""

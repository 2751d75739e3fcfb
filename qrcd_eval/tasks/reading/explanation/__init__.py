"""Why a run scores what it does: one pair in detail, and where the points went."""

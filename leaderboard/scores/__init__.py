"""From runs to standings: scoring, the record of scores, and what a secret board may show."""

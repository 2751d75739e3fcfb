"""Who may enter what, and when: the register, the phases, the review of a change, and GitHub."""

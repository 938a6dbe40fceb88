"""Canvas: its export, the groups behind its totals, and the scores that it hides."""

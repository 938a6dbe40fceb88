"""What changed between two gradings of a class, and why."""

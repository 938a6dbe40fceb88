"""What is particular to each learning management system: its export, its totals and its import."""

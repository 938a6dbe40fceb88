"""Results as columns, JSON and upload files; the Plan as live formulas."""

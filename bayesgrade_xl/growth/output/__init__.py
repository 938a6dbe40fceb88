"""A study's results as columns, JSON, text and pages."""

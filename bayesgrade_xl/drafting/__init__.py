"""Drafts a policy from a gradebook, and compares grades with the LMS's own totals."""

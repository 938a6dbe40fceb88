"""Drafts a policy from a gradebook."""

"""Drafts a policy from an export, compares grades with the LMS's, and describes a policy."""

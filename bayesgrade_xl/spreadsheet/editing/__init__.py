"""Edits xlsx files in place, part by part, so that whatever is not edited stays as it was."""

"""Edits xlsx files in place, part by part, and makes new ones."""

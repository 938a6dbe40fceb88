"""Results as HTML, charts and plain text."""

"""Templates, charts and number formats, which every page and message shares."""

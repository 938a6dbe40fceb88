"""Files that put the grades back into the LMS."""

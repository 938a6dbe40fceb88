"""One small module for each LMS. Each `find` returns a Layout, or None for another's file."""

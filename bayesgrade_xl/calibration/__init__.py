"""Fits the prior and the sigmas to past courses."""

"""The product's version, recorded in every result."""

__version__ = "0.1.0"

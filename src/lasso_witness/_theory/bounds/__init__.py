"""Eigenvalue enclosures, tail bounds, recovery guarantees and thresholds."""

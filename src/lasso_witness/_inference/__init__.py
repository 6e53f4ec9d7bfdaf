"""Choosing and judging a fit from data: cross-validation."""

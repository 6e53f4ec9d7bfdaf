"""The first tier: floating point, with every rounding error bounded."""

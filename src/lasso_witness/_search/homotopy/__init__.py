"""The floating-point walk from knot to knot."""

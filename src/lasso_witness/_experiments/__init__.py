"""Random designs, the probability of recovery, and planning."""

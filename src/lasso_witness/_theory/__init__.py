"""The textbook as code: the witness, its conditions and bounds, and simple solvers."""

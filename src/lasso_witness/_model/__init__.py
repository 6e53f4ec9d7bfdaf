"""The problem: its operator, units, loss and penalty. The proof trusts this folder."""

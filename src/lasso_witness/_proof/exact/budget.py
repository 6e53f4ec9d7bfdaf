"""The exact tier's work limit. It counts operations, so a verdict never depends on the clock."""

# A rational solve with k unknowns and b-bit data counts k³·b; the rest is priced to match.
WORK_LIMIT = 5 * 10**9


class WorkLimitError(Exception):
    """The next exact step would pass the work limit."""


class TooCoarseError(Exception):
    """An answer depends on digits of the known minimiser that only the exact one has."""


class Budget:
    """The operations left for one penalty."""

    def __init__(self) -> None:
        self.left = WORK_LIMIT

    def require(self, operations: int) -> None:
        """Refuse now if so many operations are out of reach."""
        if operations > self.left:
            raise WorkLimitError

    def spend(self, operations: int) -> None:
        """Pay for a step before it is taken."""
        self.require(operations)
        self.left -= operations

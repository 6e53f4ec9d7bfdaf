"""The exact tiers' work limit. It counts operations, so a verdict never depends on the clock."""

# A rational solve with k unknowns and b-bit data counts k³·b; the rest is priced to match.
WORK_LIMIT = 5 * 10**9
# An exact solve up to this price takes about as long as the cheapest way around it.
SMALL_SOLVE = 3 * 10**6


class WorkLimitError(Exception):
    """The next exact step would pass the work limit."""


class TooCoarseError(Exception):
    """An answer depends on more digits of the known minimiser than are known."""


class Budget:
    """The operations left for one penalty."""

    def __init__(self) -> None:
        self.left = WORK_LIMIT
        self._whole: Budget | None = None

    def share(self, parts: int) -> "Budget":
        """Set aside one of so many parts of what is left, for a shortcut that may not work."""
        part = Budget()
        part.left, part._whole = self.left // parts, self
        return part

    def require(self, operations: int) -> None:
        """Refuse now if so many operations are out of reach."""
        if operations > self.left:
            raise WorkLimitError

    def spend(self, operations: int) -> None:
        """Pay for a step before it is taken."""
        self.require(operations)
        self.left -= operations
        if self._whole is not None:
            self._whole.spend(operations)

"""Everything that looks for an answer. Nothing here is trusted."""

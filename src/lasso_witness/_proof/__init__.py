"""The verifier and its tiers. They import no search, and they alone make certificates."""

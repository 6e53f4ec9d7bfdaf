"""The second and third tiers: exact residuals, and exact solutions."""

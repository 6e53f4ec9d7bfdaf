"""Reading input, printing results, progress and the bundled data."""

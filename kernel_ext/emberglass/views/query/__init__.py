"""The views of DataFrame queries: plans, stages and cache for the card, and a table of rows for display()."""

"""Training examples as people write them, derived from real ones."""

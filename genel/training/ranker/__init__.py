"""Fits the ranker and the thresholds on documents that the generator has not learned."""

"""From candidates to probabilities: their features, and the ranker."""

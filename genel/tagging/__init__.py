"""Finds spans, such as names or keyphrases, in raw text."""

"""Judges whether a word has the same sense in two sentences."""

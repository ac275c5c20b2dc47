"""Runs several linkers on the same documents, and reports how they differ."""

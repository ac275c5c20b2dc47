"""Processes, threads, batches, progress bars and optional dependencies."""

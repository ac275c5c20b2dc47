"""From documents to links: a batch, and a whole file."""

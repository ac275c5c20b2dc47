"""What a tagger learns from Wikipedia's links."""

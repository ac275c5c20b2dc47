"""What the KB and the priors offer for a mention before the search."""

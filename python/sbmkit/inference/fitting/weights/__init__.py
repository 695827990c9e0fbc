"""Models of the weights, given which pairs are joined."""

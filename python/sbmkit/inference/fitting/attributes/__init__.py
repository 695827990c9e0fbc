"""Node attributes as evidence for the blocks."""

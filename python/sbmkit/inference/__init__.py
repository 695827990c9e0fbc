"""Finding blocks, with the parameters known or unknown."""

"""Reports and comparisons as lines for a terminal."""

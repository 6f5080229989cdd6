"""One game library a file, and what they share."""

"""The time of functions and lines, from spans and samples together."""

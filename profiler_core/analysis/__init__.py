"""Questions about a capture, answered as records."""

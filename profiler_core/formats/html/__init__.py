"""Pages to share: a capture's report, and a comparison. Each is one file that works offline."""

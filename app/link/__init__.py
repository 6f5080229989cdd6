"""Frames on their way to a window in another process, and its commands on the way back."""

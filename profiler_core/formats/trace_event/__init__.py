"""Trace Event JSON, ours and other tools'."""

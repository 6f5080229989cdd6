"""What release 0.1.0 promised in docs/reference.md, held through the public interface alone.

These tests stay for good. Later releases add names and keys, so they check for supersets.
"""

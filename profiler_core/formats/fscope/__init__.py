"""The .fscope format."""

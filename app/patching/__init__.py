"""Reversible hooks in other people's modules."""

"""Decides when to look at the arguments of calls, and on which lines."""

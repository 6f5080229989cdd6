"""Looks at the arguments of pygame's calls, for the rules of advice."""

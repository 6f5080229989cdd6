"""Assembling and refreshing the panels."""

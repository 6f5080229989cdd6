"""Assembling and refreshing a dashboard: the frame panel and the panes."""

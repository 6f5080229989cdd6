"""`framescope view`: the panes in a window of their own, on a saved capture."""

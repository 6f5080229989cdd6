"""Why the game is slow, as a record and in words."""

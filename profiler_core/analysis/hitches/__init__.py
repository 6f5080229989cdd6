"""Finding the frames that stutter, and their causes."""

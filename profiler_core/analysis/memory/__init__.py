"""How memory grew, and which lines keep it."""

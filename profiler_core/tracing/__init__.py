"""What the interpreter does unasked: calls, stack samples, collections and imports."""

"""The sections of a readable report. Each is a function from its data to lines of text."""

"""The sections of a report. Each is a function that returns some of its keys."""

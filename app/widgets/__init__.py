"""One panel a file. Widgets paint and report what the pointer did; they change no state."""

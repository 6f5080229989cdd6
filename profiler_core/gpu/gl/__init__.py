"""OpenGL's entry points, timers and counters."""

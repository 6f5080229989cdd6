"""The running profiler."""

"""Each thread's log of spans, counters and marks."""

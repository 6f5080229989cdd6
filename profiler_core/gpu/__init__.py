"""GPU timing: a timer for each queue, and a source of timestamps for each kind of driver."""

"""The parts that a frame's time is split into, and which of them set its pace."""

"""A small 3D game, instrumented as a user would instrument theirs."""

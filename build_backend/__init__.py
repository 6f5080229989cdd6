"""Builds the C recorder with the platform's compiler, or with Zig's where there is none."""

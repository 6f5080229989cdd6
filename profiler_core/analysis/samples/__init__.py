"""Sampled stacks, and the sites that they belong to."""

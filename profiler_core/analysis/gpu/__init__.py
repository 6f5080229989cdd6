"""What the GPU did, and what it holds."""

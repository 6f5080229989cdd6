"""What changed from one capture to another."""

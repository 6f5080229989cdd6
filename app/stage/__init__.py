"""What happens around a present, whichever library makes it."""

"""What spans and counts alone say."""

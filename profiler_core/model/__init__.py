"""What a capture is: sites, tracks, frames and their packed records."""

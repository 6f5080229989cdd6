"""What to change: rules that read a capture, and the advice that they give."""

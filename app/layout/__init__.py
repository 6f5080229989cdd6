"""Turns a Capture into plain records of pixels and text. Knows nothing of ImGui."""

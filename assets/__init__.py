"""The font and the demo's shaders."""

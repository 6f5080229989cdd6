"""What the user is looking at. Knows nothing of Dear ImGui."""

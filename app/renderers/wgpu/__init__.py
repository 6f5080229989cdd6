"""Dear ImGui's output on wgpu."""

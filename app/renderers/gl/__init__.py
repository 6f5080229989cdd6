"""Dear ImGui's output on OpenGL."""

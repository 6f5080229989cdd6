"""Dear ImGui's output on an SDL renderer or surface."""

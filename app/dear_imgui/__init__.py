"""Loading Dear ImGui, and our own context and fonts."""

"""The libraries whose windows are GLFW's."""

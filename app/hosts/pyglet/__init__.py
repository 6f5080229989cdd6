"""pyglet 1.5, 2 and 3, and so arcade and moderngl-window's default backend."""

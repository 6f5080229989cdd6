"""The drawing functions of PyOpenGL and pyglet."""

"""GLUT, through PyOpenGL."""

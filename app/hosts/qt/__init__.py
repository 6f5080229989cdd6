"""Qt's QOpenGLWidget and QOpenGLWindow, in PySide6 and PyQt6, and so pyqtgraph and vispy.

A *view* is an object of either class.
"""

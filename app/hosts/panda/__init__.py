"""Panda3D, and so ursina."""

"""Kivy 2, with its usual window, which is SDL's."""

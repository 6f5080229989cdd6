"""repeated-text in arcade."""

import pytest

from harness.advised import Advised

HEAD = """
import arcade, pyglet
window = arcade.get_window() if pyglet.app.windows else arcade.Window(128, 128)
def frames():
    for number in range(50):
        yield number
        window.flip()
"""
PROGRAMS = {
    "shared_label": """
for _ in frames():
    for n in range(12):
        arcade.draw_text(f"Item number {n}", 0, n * 9)  # <- repeated-text
""",
    "mended": """
labels = [arcade.Text(f"Item number {n}", 0, n * 9) for n in range(12)]
for _ in frames():
    for label in labels:
        label.draw()
""",
    "one_that_changes": """
for number in frames():
    arcade.draw_text(f"Frame {number} " * 9, 0, 0)
    arcade.draw_text("Another style", 0, 20, bold=True)
""",
}


@pytest.mark.not_under_wine("Segoe UI")
def test_only_texts_that_share_a_label_get_advice(display, tmp_path):
    programs = {name: HEAD + text for name, text in PROGRAMS.items()}
    advised = Advised(tmp_path, programs, {"budget_ms": 500}, has_window=True)
    for name in PROGRAMS:
        advised.check(name, ["repeated-text"])

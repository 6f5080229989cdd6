"""Our font, and the system's for scripts that it lacks."""

import glob
import os
import sys

import framescope.assets
from framescope.dear_imgui.library import imgui

_OURS = os.path.join(os.path.dirname(framescope.assets.__file__), "fonts", "Roboto-Regular.ttf")

# From each group, the first that exists.
_WINDOWS = os.path.join(os.environ.get("WINDIR", r"C:\Windows"), "Fonts", "")
_FALLBACKS = {
    "win32": [
        [_WINDOWS + name for name in ("YuGothM.ttc", "meiryo.ttc", "msgothic.ttc")],
        [_WINDOWS + "msyh.ttc"],
        [_WINDOWS + "malgun.ttf"],
        [_WINDOWS + "segoeui.ttf"],
    ],
    "darwin": [
        [
            "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
            "/Library/Fonts/Arial Unicode.ttf",
        ],
        ["/System/Library/Fonts/Hiragino Sans GB.ttc"],
    ],
}.get(
    sys.platform,
    [
        [
            f"{folder}/**/{name}"
            for name in (
                "NotoSansCJK*-Regular.*",
                "SourceHanSans*-Regular.*",
                "wqy-*.ttc",
                "DroidSansFallback*.ttf",
                "ipa*g*.ttf",
            )
            for folder in ("/usr/share/fonts", os.path.expanduser("~/.local/share/fonts"))
        ],
        ["/usr/share/fonts/**/DejaVuSans.ttf"],
    ],
)


def add_ours() -> None:
    imgui.get_io().fonts.add_font_from_file_ttf(_OURS, 0.0)


def add_fallbacks() -> None:
    """Up to 20 MB each, so only once a name needs them. Call it between ImGui frames."""
    for patterns in _FALLBACKS:
        found = (path for pattern in patterns for path in glob.iglob(pattern, recursive=True))
        if path := next((path for path in found if os.access(path, os.R_OK)), None):
            config = imgui.ImFontConfig()
            config.merge_mode = True
            imgui.get_io().fonts.add_font_from_file_ttf(path, 0.0, config)

"""Our GL textures: above all those that ImGui asks for."""

from contextlib import ExitStack

from framescope.dear_imgui.library import imgui
from framescope.renderers.gl.settings import TEXTURE
from framescope.renderers.gl.state import GlState

NEAREST, _LINEAR = 0x2600, 0x2601
_FILTERS, _WRAPS, _CLAMP_TO_EDGE = (0x2800, 0x2801), (0x2802, 0x2803), 0x812F
_RGBA8, _RGBA, _UNSIGNED_BYTE = 0x8058, 0x1908, 0x1401


def allocate(
    state: GlState, texture: int, size: tuple[int, int], filtering: int, pixels: int | None = None
) -> None:
    """Give `texture` a size, and the RGBA pixels at an address if there is one."""
    calls, target = state.calls, TEXTURE.target
    with ExitStack() as undo:
        state.impose(undo, [TEXTURE.to(texture), *state.settings.uploading()])
        for name in _FILTERS:
            calls.TexParameteri(target, name, filtering)
        for name in _WRAPS:
            calls.TexParameteri(target, name, _CLAMP_TO_EDGE)
        calls.TexImage2D(target, 0, _RGBA8, *size, 0, _RGBA, _UNSIGNED_BYTE, pixels)


class ImGuiTextures:
    """Makes, updates and deletes textures as ImGui asks. Their ids are their GL names."""

    def __init__(self, state: GlState) -> None:
        self._state = state
        self._names: set[int] = set()
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    @property
    def have_requests(self) -> bool:
        return any(
            each.status != imgui.ImTextureStatus.ok for each in imgui.get_platform_io().textures
        )

    def update(self) -> None:
        status = imgui.ImTextureStatus
        for wanted in imgui.get_platform_io().textures:
            if wanted.status == status.want_create:
                self._names.add(name := self._state.calls.create("Textures"))
                size, pixels = (wanted.width, wanted.height), wanted.get_pixels_array()
                allocate(self._state, name, size, _LINEAR, pixels.ctypes.data)
                wanted.set_tex_id(name)
                wanted.set_status(status.ok)
            elif wanted.status == status.want_updates:
                self._upload_changed_rows(wanted)
                wanted.set_status(status.ok)
            elif wanted.status == status.want_destroy and wanted.unused_frames:
                self._delete(wanted.tex_id)
                wanted.set_tex_id(0)
                wanted.set_status(status.destroyed)

    def _upload_changed_rows(self, wanted: imgui.ImTextureData) -> None:
        state, changed = self._state, wanted.update_rect
        rows = wanted.get_pixels_array().ctypes.data + changed.y * wanted.get_pitch()
        with ExitStack() as undo:
            state.impose(undo, [TEXTURE.to(wanted.tex_id), *state.settings.uploading()])
            box = 0, changed.y, wanted.width, changed.h
            state.calls.TexSubImage2D(TEXTURE.target, 0, *box, _RGBA, _UNSIGNED_BYTE, rows)

    def _delete(self, name: int) -> None:
        self._names.discard(name)
        self._state.calls.delete("Textures", name)

    def close(self) -> None:
        for name in list(self._names):
            self._delete(name)

"""SDL windows without OpenGL: those with the game's own renderer, and those with a surface."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from framescope.core.own_imports import own_imports
from framescope.renderers.picture import Backdrop, FrameCopier, Picture, Thumbnailer
from framescope.renderers.sdl import readback
from framescope.renderers.sdl.cover import SurfaceCover
from framescope.renderers.sdl.library import STREAMING, Pixels, Rect, Sdl, SdlSurface, Texture
from framescope.renderers.sdl.thumbnailer import SurfaceThumbnailer
from framescope.stage.sdl.window import SdlInput, SdlWindow
from framescope.stage.window import Presenting

if TYPE_CHECKING:
    from framescope.renderers.renderer import Renderer


class NonGlWindow(SdlWindow):
    """The overlay goes on the window's renderer if that uses the GPU. Otherwise it is blitted on
    the window's surface, whose pixels are put back after the present."""

    why_no_gpu = "this game draws through SDL, not OpenGL, and SDL has no GPU timers."

    def __init__(self, sdl: Sdl, handle: int, game_input: SdlInput) -> None:
        super().__init__(sdl, handle, game_input)
        self.is_accelerated = bool(self.renderer) and not sdl.is_software(self.renderer)
        self.needs_preparing = bool(self.renderer)
        self._cover = SurfaceCover(sdl, handle, self.is_stale)

    def is_stale(self) -> bool:
        """Return whether asking for the window's surface would free one that the game holds."""
        return False

    def current(self) -> AbstractContextManager[object]:  # type: ignore[override]
        return nullcontext()  # SDL sees to its renderer's context

    def takes_paste(self) -> bool:
        return True

    def _window_surface(self) -> int:
        return self.sdl.checked(self.sdl.GetWindowSurface(self.handle))

    def pixel_size(self) -> tuple[int, int]:
        if self.is_stale():
            return 0, 0
        if self.is_accelerated:
            return self.sdl.pair(self.sdl.GetRendererOutputSize, self.renderer)
        head = SdlSurface.from_address(self._window_surface())
        return head.width, head.height

    def prepare(self) -> None:
        if self.renderer and not self.is_accelerated:
            self.sdl.RenderFlush(self.renderer)

    def make_renderer(self) -> "Renderer":
        with own_imports:
            from framescope.renderers.sdl.renderer import SdlRenderer

        if self.is_accelerated:
            return SdlRenderer(self.sdl, self.renderer)
        return self._cover.make_renderer()

    def show_overlay_area(self) -> None:
        """Present the overlay and its old place, which a present of a few rectangles misses."""
        if box := self._cover.take_touched():
            self.sdl.UpdateWindowSurfaceRects(self.handle, Rect(*box), 1)

    def finish(self) -> None:
        self._cover.take_off()

    def _picture(self) -> Picture:
        if self.is_accelerated:
            return readback.of_renderer(self.sdl, self.renderer, self.pixel_size())
        return readback.of_surface(self.sdl, self._window_surface())

    def make_frame_copier(self) -> FrameCopier:
        return readback.SdlFrameCopier(self._picture)

    def _pixels(self) -> Pixels:
        head = SdlSurface.from_address(self._window_surface())
        return Pixels(head.pixels, head.pitch, (head.width, head.height), head.format[0])

    def picture_size(self) -> tuple[int, int]:
        if self.renderer:
            self.sdl.RenderFlush(self.renderer)
        return self.pixel_size()

    def make_thumbnailer(self, presenting: Presenting) -> Thumbnailer | None:
        if not self.is_accelerated:
            return SurfaceThumbnailer(self._pixels)
        # SDL 2 can read Direct3D's or Metal's picture only by waiting for the GPU.
        sdl = self.sdl
        is_gl = sdl.driver_of(self.renderer) == b"opengl"
        is_current = is_gl and sdl.GL_GetCurrentWindow() == self.handle
        return super().make_thumbnailer(presenting) if is_current else None

    def make_backdrop(self) -> Backdrop:
        if self.is_accelerated:
            return readback.RendererBackdrop(self.sdl, self.renderer)
        return readback.StandingBackdrop()

    def swap(self) -> None:
        if self.renderer:
            self.sdl.RenderPresent(self.renderer)
        else:
            self.sdl.UpdateWindowSurface(self.handle)


class SurfaceWindow(NonGlWindow):
    """The game draws on a surface. Where a renderer shows that, SDL or pygame copies it there and
    presents in one call. To draw in between, we do both ourselves, with a texture of our own."""

    def __init__(self, sdl: Sdl, handle: int, game_input: SdlInput) -> None:
        super().__init__(sdl, handle, game_input)
        self.scaled_pixels: Callable[[], Pixels] | None = None  # of a game with a logical size
        self.dirty: range | None = None  # the rows that the coming present shows; None is all
        self.time_upload: Callable[[Callable[[], None]], None] = lambda upload: upload()
        self._texture: Texture | None = None
        self._is_ours = self._was_ours = False  # this present, and the last

    def _pixels(self) -> Pixels:
        return self.scaled_pixels() if self.scaled_pixels else super()._pixels()

    def picture_size(self) -> tuple[int, int]:
        return (0, 0) if self.is_stale() else self._pixels().size

    def make_thumbnailer(self, presenting: Presenting) -> Thumbnailer:
        return SurfaceThumbnailer(self._pixels)

    def prepare(self) -> None:
        if (
            not self._is_ours
            and (self.is_accelerated or self.scaled_pixels)
            and not self.is_stale()
        ):
            self.time_upload(self._upload)
            self._is_ours = True

    def _upload(self) -> None:
        sdl, texture, (address, pitch, size, pixel_format) = self.sdl, self._texture, self._pixels()
        width, height = size
        top, bottom = 0, height
        if not (texture and (texture.size, texture.format) == (size, pixel_format)):
            self.close()
        if not (self._texture and self._texture.exists()):
            self._texture = Texture(sdl, self.renderer, pixel_format, STREAMING, size)
        elif self.dirty is not None and self._was_ours and not self.scaled_pixels:
            # Whole rows, as SDL itself does.
            top, bottom = max(0, self.dirty.start), min(bottom, self.dirty.stop)
        if bottom > top:
            rows = Rect(0, top, width, bottom - top)
            sdl.UpdateTexture(self._texture.handle, rows, address + top * pitch, pitch)
        self._copy()

    def _copy(self) -> None:
        if self._texture:
            if self.scaled_pixels:
                self.sdl.RenderClear(self.renderer)  # the letterbox
            self.sdl.RenderCopy(self.renderer, self._texture.handle, None, None)
            super().prepare()

    def present(self, real: Callable[[], Any]) -> Any:
        was_ours, self._was_ours = self._was_ours, self._is_ours
        if self._is_ours:
            return self.swap()
        result = real()
        if self.dirty is not None and was_ours and not self.scaled_pixels:
            self.sdl.UpdateWindowSurface(self.handle)  # SDL's own texture has missed some frames
        elif self.dirty is not None:
            self.show_overlay_area()
        return result

    def finish(self) -> None:
        self._is_ours = False
        super().finish()

    def make_backdrop(self) -> Backdrop:
        return readback.StandingBackdrop(self._copy)

    def swap(self) -> None:
        if self._texture:
            self.sdl.RenderPresent(self.renderer)
        else:
            self.sdl.UpdateWindowSurface(self.handle)

    def close(self) -> None:
        texture, self._texture = self._texture, None
        if texture:
            texture.destroy()

    def leave(self) -> None:
        self.close()
        if self._cover.take_touched() or self._was_ours:
            self._was_ours = False
            if not self.scaled_pixels:
                self.sdl.UpdateWindowSurface(self.handle)  # a later present may be partial

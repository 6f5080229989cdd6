"""`framescope run`: a game under the profiler, a limit on its frames, and the files at its end."""

import atexit
import contextlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass

from framescope.cli.capture_request import CaptureRequest
from framescope.cli.launcher import Game, wind_down
from framescope.cli.sudden_end import SuddenEnd
from framescope.cli.terminal import USAGE_EXIT_CODE, UsageError, say
from framescope.core import real_threads
from framescope.core.formats import atomic_write
from framescope.core.live.save_job import SaveJob
from framescope.core.model.capture import Capture
from framescope.core.model.samples import SAMPLES
from framescope.core.notices import Boundary
from framescope.core.own_imports import own_imports
from framescope.core.text import counted
from framescope.options import Options
from framescope.runtime import runtime
from framescope.stage.screenshot import Screenshot

# After the last frame the game is asked to close, so that it can save and join its threads.
GRACE_FRAMES = 2  # then it gets SystemExit
GRACE_S = 10  # then the process ends
LEAST_SUMMED_NS = 250_000_000  # a shorter program without frames gets no summary


def _has_lines_without_frames(capture: Capture) -> bool:
    run = capture.unfinished
    return bool(run and SAMPLES in run.attachments and run.duration_ns >= LEAST_SUMMED_NS)


@dataclass
class Run:
    game: Game
    options: Options
    frames: int | None
    save: str | None
    screenshot: str | None
    stream: CaptureRequest | None = None

    def __post_init__(self) -> None:
        self._pid = os.getpid()
        self._capture: Capture | None = None
        last_frame = self.frames - 1 if self.frames else None
        self._shot = Screenshot(runtime.profiler, last_frame) if self.screenshot else None
        self._has_failed = True
        self._is_playing = False
        self._was_interrupted = False
        self._streaming: SaveJob | None = None
        self._lacks_a_file = False

    def start(self) -> int:
        """Run the game. Return the exit code, unless the game fails and so sets its own."""
        runtime.profiler.game_code.launcher_file = getattr(sys.modules["__main__"], "__file__", "")
        runtime.profiler.game_code.launcher_module = Game.__module__
        target = self.game.target
        runtime.attach(self.options, target if self.game.is_module else "", target)
        assert runtime.attachment
        self._stage = runtime.attachment.stage
        self._stage.window_overlay.screenshot = self._shot
        if self.frames:
            runtime.after_frame = self._after_frame
        self._end = SuddenEnd(runtime.profiler, self._finish)
        self._stage.last_call = self._end.before_exit
        runtime.signal_handlers.on_default = self._end.watch_again
        runtime.signal_handlers.relay_ctrl_c()
        # Registered first, so it runs last: after the game's threads and its own exit handlers.
        atexit.register(self._at_exit)
        if stream := self.stream:
            most = self.frames and self.frames - stream.after
            frames = min(filter(None, (stream.frames, most)), default=None)
            runtime.saves.prepare(stream.path)
            runtime.saves.start(stream.path, frames=frames, after=stream.after)
            self._streaming = runtime.saves.stream
        has_files = bool(self.save or self.screenshot or self.stream)
        try:
            self._play(has_files)
        except SystemExit as stop:
            if stop.code not in (0, None):
                raise
        self._has_failed = False
        if has_files and os.getpid() == self._pid:
            wind_down()  # left to the interpreter, this would come after the exit code is fixed
        return self._exit_code

    def _play(self, has_files: bool) -> None:
        self._is_playing = True
        try:
            self.game.run()
        except UsageError:
            self._end.cancel()
            if self._streaming:
                self._streaming.abandon()
            raise
        except KeyboardInterrupt as interrupt:
            self._was_interrupted = type(interrupt) is KeyboardInterrupt
            raise
        finally:
            self._is_playing = False
            if has_files:
                self._collect()

    def _at_exit(self) -> None:
        self._end.finish()
        if self._is_playing and self._lacks_a_file:  # its library is ending the process, with 0
            self._exit_now()
        if self._was_interrupted:
            # Python ends by SIGINT only if the last text that it ran raised this, and our imports
            # have run others since, for namedtuple.
            with contextlib.suppress(KeyboardInterrupt):
                exec("raise KeyboardInterrupt")

    @property
    def _exit_code(self) -> int:
        return USAGE_EXIT_CODE if self._lacks_a_file else 0

    def _collect(self) -> None:
        """Fetch what is still on the GPU. The game is ending, so this may wait."""
        runtime.profiler.gpu.poll(wait=True)
        if self._shot and self._stage.window:
            self._shot.develop(self._stage.window)

    def _after_frame(self) -> None:
        assert self.frames
        beyond = runtime.profiler.frame_number - self.frames
        if beyond < 0:
            return
        runtime.freezer.thaw()
        window = self._stage.window
        if self._capture is None:
            self._collect()
            self._stage.window_overlay.screenshot = None
            self._capture = runtime.profiler.finished_frames()
            real_threads.Thread("framescope timer", self._give_up, GRACE_S).start()
            if window:
                window.request_close()
        if beyond >= GRACE_FRAMES or not window:
            raise SystemExit(0)

    def _give_up(self) -> None:
        say(f"the game had not ended {GRACE_S} s after its last frame, so it was stopped")
        self._end.finish()
        self._exit_now()

    def _exit_now(self) -> None:
        with contextlib.suppress(AttributeError, OSError, ValueError):  # there may be no stdout
            sys.stdout.flush()
        os._exit(self._exit_code)

    def _finish(self, may_use_window: bool) -> None:
        """Write every file and the summary."""
        if may_use_window and (self.save or self.screenshot or self.stream):
            self._collect()
        if runtime.sender:
            runtime.sender.finish()
        runtime.saves.finish_all()
        if runtime.attachment and not self._has_failed:
            runtime.attachment.unsupported.say_if_no_frames(has_ended=True)
        if self.save:
            self._write(self.save, self._write_capture)
        if self.screenshot:
            self._write(self.screenshot, self._write_screenshot)
        self._sum_up()
        if stream := self._streaming:
            self._lacks_a_file |= bool(stream.error)
            if stream.lost_frames:
                lost = counted(stream.lost_frames, "frame")
                say(f"{stream.path} lacks {lost}: the disk was too slow")

    def _sum_up(self) -> None:
        capture = self._capture or runtime.profiler.finished_frames()
        if not len(capture) and not self._has_failed:
            capture = runtime.profiler.snapshot()
        if len(capture) > 1 or _has_lines_without_frames(capture):
            with Boundary("the summary"), own_imports:
                from framescope.cli.reporters import report_text
                from framescope.core.analysis import report

                for line in report_text.brief(report.report(capture, report.SUMMARY)):
                    say(line)

    def _write(self, path: str, writer: Callable[[str], str]) -> None:
        """Call `writer`, which returns what it saved, and tell the user."""
        try:
            say(f"saved {writer(path)} to {path}")
        except Exception as error:
            self._lacks_a_file = True
            say(atomic_write.failure(path, error))

    def _write_capture(self, path: str) -> str:
        capture = self._capture or runtime.profiler.snapshot()
        saves = runtime.saves
        capture.save(path, sources=saves.with_sources, thumbnails=saves.with_thumbnails)
        return counted(len(capture), "frame")

    def _write_screenshot(self, path: str) -> str:
        if not (self._shot and self._shot.picture):
            raise OSError("no frame could be read from a window")
        with atomic_write.replacing(path) as file:
            file.write(self._shot.picture.png())
        return f"a screenshot of frame {self._shot.frame}"

"""`framescope run`: a game under the profiler, a limit on its frames, and the files at its end."""

import atexit
import contextlib
import os
import sys

from framescope.children.ledger import Ledger, NoteKind
from framescope.cli.ending import Ending
from framescope.cli.launcher import Game, wind_down
from framescope.cli.run_plan import RunPlan
from framescope.cli.sudden_end import SuddenEnd
from framescope.cli.terminal import USAGE_EXIT_CODE, UsageError, say
from framescope.cli.tracebacks import fatal_error, hide_our_frames
from framescope.core import real_threads
from framescope.core.live.save_job import SaveJob
from framescope.core.model.capture import Capture
from framescope.core.notices import Boundary
from framescope.core.text import counted, printable
from framescope.options import Options
from framescope.runtime import runtime
from framescope.stage.screenshot import Screenshot

# After the last frame the game is asked to close, so that it can save and join its threads.
GRACE_FRAMES = 2  # then it gets SystemExit
GRACE_S = 10  # then the process ends
START_NS = 2_000_000_000  # a program with no frames that lasted this long had started


class Run:
    """One process's part. With --children it has a `ledger`, and others may have frames too."""

    def __init__(self, plan: RunPlan, ledger: Ledger | None = None) -> None:
        self._plan, self._ledger = plan, ledger
        self._pid = os.getpid()
        self._capture: Capture | None = None
        last_frame = plan.frames - 1 if plan.frames else None
        self._shot = Screenshot(runtime.profiler, last_frame) if plan.screenshot else None
        self._end: SuddenEnd | None = None
        self._lines: list[str] = []  # for the supervisor, since a launcher may hide our output
        self._ending = Ending(self._lines.append if ledger else say)
        self._has_files_of_its_own = self._has_failed = self._was_interrupted = False
        self._is_playing = False
        self._remedy = ""
        self._streaming: SaveJob | None = None
        self._frameless_note = NoteKind.FRAMELESS_PROGRAM

    def start(self, game: Game, options: Options) -> int:
        """Run the game. Return the exit code, unless the game fails and so sets its own."""
        runtime.profiler.game_code.launcher_file = getattr(sys.modules["__main__"], "__file__", "")
        runtime.profiler.game_code.launcher_module = Game.__module__
        self._remedy = game.remedy
        self._watch_for_the_end()
        runtime.attach(options, game.main_module, game.target)
        runtime.signal_handlers.relay_ctrl_c()
        self._prepare()
        if not self._ledger:
            self._open_files()
        try:
            self._play(game)
        except SystemExit as stop:
            if stop.code not in (0, None):
                raise
        if self._plan.has_files and os.getpid() == self._pid:
            wind_down()  # left to the interpreter, this would come after the exit code is fixed
        return self._exit_code

    def await_window(self) -> None:
        """Do nothing in this process, which was not started by us, unless it shows a window."""
        self._prepare()
        runtime.on_window = self._join

    def _join(self) -> None:
        assert self._ledger
        self._ledger.post(NoteKind.WINDOW)
        self._frameless_note = NoteKind.FRAMELESS_CHILD
        hide_our_frames(Game.__module__)
        self._watch_for_the_end()
        if self._plan.has_files:
            atexit.register(self._collect)  # before the library's own handler closes the window

    def _prepare(self) -> None:
        assert runtime.attachment
        self._attachment, self._stage = runtime.attachment, runtime.attachment.stage
        self._stage.window_overlay.screenshot = self._shot
        self._stage.last_call = self._before_native_exit
        runtime.saves.with_sources = self._plan.sources
        if self._plan.frames:
            runtime.after_frame, runtime.after_frame_from = self._after_frame, self._plan.frames - 1
        if self._ledger:
            runtime.before_first_frame = self._open_files
        # Registered first, so it runs last: after the game's threads and its own exit handlers.
        atexit.register(self._at_exit)

    def _before_native_exit(self, exits_with_0: bool = False) -> None:
        if self._end:
            self._end.before_exit()
            if exits_with_0 and self._exit_code:  # which would hide that a file is missing
                self._exit_now()

    def _watch_for_the_end(self) -> None:
        self._end = SuddenEnd(runtime.profiler, self._finish)
        runtime.signal_handlers.on_default = self._end.watch_again

    def _open_files(self) -> None:
        """Settle the names of this process's files, and begin its stream."""
        self._has_files_of_its_own = True
        if self._ledger:
            self._plan = self._plan.for_game(self._ledger.claim_number())
        if stream := self._plan.stream:
            most = self._plan.frames and self._plan.frames - stream.after
            frames = min(filter(None, (stream.frames, most)), default=None)
            saves = runtime.saves
            saves.prepare(stream.path)
            saves.attempt(lambda: saves.start(stream.path, frames=frames, after=stream.after))
            self._streaming = saves.stream
            self._ending.lacks_a_file = not saves.stream

    def _play(self, game: Game) -> None:
        assert self._end
        self._is_playing = True
        try:
            game.run()
        except UsageError:
            self._end.cancel()
            if self._streaming:
                self._streaming.abandon()
            raise
        except KeyboardInterrupt as interrupt:
            self._was_interrupted = type(interrupt) is KeyboardInterrupt
            raise
        except BaseException as error:
            self._has_failed = not (isinstance(error, SystemExit) and error.code in (0, None))
            raise
        finally:
            self._is_playing = False
            if self._plan.has_files:
                self._collect()

    def _at_exit(self) -> None:
        if self._end:
            self._end.finish()
        if self._is_playing and self._exit_code:  # its library is ending the process, with 0
            self._exit_now()
        if self._was_interrupted:
            # Python ends by SIGINT only if the last text that it ran raised this, and our imports
            # have run others since, for namedtuple.
            with contextlib.suppress(KeyboardInterrupt):
                exec("raise KeyboardInterrupt")

    @property
    def _exit_code(self) -> int:
        """With a supervisor it is 0, or a launcher would take our trouble for the game's."""
        return USAGE_EXIT_CODE if self._ending.lacks_a_file and not self._ledger else 0

    @property
    def _has_failed_to_start(self) -> bool:
        """Whether an error is why there are no frames. Closing a turtle's window is one too."""
        profiler = runtime.profiler
        if profiler.frame_number or not self._has_failed:
            return False
        return self._attachment.has_host or profiler.now_ns() - profiler.closer.start_ns < START_NS

    def _collect(self) -> None:
        """Fetch what is still on the GPU. The game is ending, so this may wait."""
        if os.getpid() != self._pid:
            return
        runtime.profiler.gpu.poll(wait=True)
        if self._shot and self._stage.window:
            self._shot.develop(self._stage.window)

    def _after_frame(self) -> None:
        assert self._plan.frames
        beyond = runtime.profiler.frame_number - self._plan.frames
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
        assert self._end
        say(f"the game had not ended {GRACE_S} s after its last frame, so it was stopped")
        self._end.finish()
        self._exit_now()

    def _exit_now(self) -> None:
        with contextlib.suppress(AttributeError, OSError, ValueError):  # there may be no stdout
            sys.stdout.flush()
        os._exit(self._exit_code)

    def _finish(self, may_use_window: bool) -> None:
        """Write every file and the summary."""
        if may_use_window and self._plan.has_files:
            self._collect()
        if runtime.sender:
            runtime.sender.finish()
        runtime.saves.finish_all()
        if not self._ledger:
            if self._remedy and not runtime.profiler.frame_number:
                say(printable(f"no frames were seen. {self._remedy}"))
            elif runtime.attachment and not self._has_failed_to_start:
                runtime.attachment.unsupported.speak(has_ended=True)
            self._write_and_sum_up()
            return
        if self._has_files_of_its_own:
            self._write_and_sum_up()
            self._report_to(self._ledger)
        elif not self._ledger.has_game:
            self._leave_capture_with(self._ledger)
        if error := fatal_error():
            self._ledger.post(NoteKind.FAILED, type(error).__name__)
        self._ledger.post(NoteKind.FINISHED)

    def _write_and_sum_up(self) -> None:
        plan, ending, profiler = self._plan, self._ending, runtime.profiler
        if plan.save:
            take = lambda: self._capture or profiler.snapshot()  # noqa: E731
            saves = runtime.saves
            ending.write_capture(plan.save, take, saves.with_sources, saves.with_thumbnails)
        if plan.screenshot:
            ending.write_screenshot(plan.screenshot, self._shot)
        capture = self._capture or profiler.finished_frames()
        ending.sum_up(capture if len(capture) or self._has_failed_to_start else profiler.snapshot())
        if stream := self._streaming:
            ending.lacks_a_file |= bool(stream.error)
            if stream.lost_frames:
                lost = counted(stream.lost_frames, "frame")
                ending.say(f"{stream.path} lacks {lost}: the disk was too slow")

    def _report_to(self, ledger: Ledger) -> None:
        if self._ending.lacks_a_file:
            ledger.post(NoteKind.LACKS_FILE)
        program = printable(os.path.basename(sys.argv[0]) if sys.argv else "")
        lines = [f"In process {self._pid}, {program}:", *self._lines]
        if self._lines and not ledger.post(NoteKind.LINES, "\n".join(lines)):
            for line in lines:
                say(line)
        self._lines.clear()

    def _leave_capture_with(self, ledger: Ledger) -> None:
        """With no frames, this process is the game only if no other turns out to have some."""
        with Boundary("saving at the end"), contextlib.suppress(OSError):
            path = ledger.capture_path(self._pid)
            runtime.profiler.snapshot().save(path, sources=runtime.saves.with_sources)
            why = self._attachment.unsupported.why_no_frames() or "no frames were seen"
            ledger.post(self._frameless_note, "" if self._has_failed_to_start else why)

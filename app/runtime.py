"""The process's one profiler, and what is attached to it."""

import gc
import os
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from framescope.core import interrupts
from framescope.core.gpu.source import QueryOptions
from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import Saves
from framescope.core.model.conditions import Trigger
from framescope.core.model.silencing import silence
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.core.own_imports import own_imports
from framescope.hosts import registry
from framescope.live_source import LiveSource
from framescope.options import Options
from framescope.patching.signal_handlers import SignalHandlers

if TYPE_CHECKING:
    from framescope.hosts.attachment import Attachment
    from framescope.link.sender import Sender
    from framescope.ui.embedded import Embedded


class Runtime:
    def __init__(self, profiler: Profiler) -> None:
        self.profiler = profiler
        profiler.game_code.add_libraries(registry.PACKAGES, registry.LOOPS)
        self.saves = Saves(profiler)
        self.source = LiveSource(profiler, self.saves)
        self.freezer = self.source.freezer
        self.attachment: Attachment | None = None
        self.signal_handlers = SignalHandlers()
        self.after_frame: Callable[[], None] | None = None
        self.after_frame_from = 0
        self.own_overlays = 0  # Overlay objects that the game draws itself
        self.embedded: Embedded | None = None
        self.sender: Sender | None = None  # to the second window
        # With `children`, any process may be the game, and only a window tells.
        self.before_first_frame: Callable[[], None] | None = None
        self.on_window: Callable[[], None] | None = None
        self._awaits_frame = self._awaits_window = self._is_forked = False
        self._program = ""
        self._options = Options()
        self._ended_by_hand: bool | None = None
        self._closing_site = profiler.sites.intern("close frame", Kind.OVERLAY)

    def end_frame(self, by_hand: bool, ended_ns: int = 0) -> None:
        if by_hand and self.attachment:
            self.attachment.stage.routine.close()
        # A game that both presents and calls frame() means one frame: the first of the two counts.
        if self._ended_by_hand not in (None, by_hand):
            self._ended_by_hand = None
            return
        self._ended_by_hand = by_hand
        if self._awaits_frame:
            self._begin_frames()
            ended_ns = 0  # so that this is part of start-up
        start_ns = self.profiler.end_frame(ended_ns)
        if self.after_frame:
            self.after_frame()
        if self.attachment:  # without it, a capture holds only what the program recorded
            self.profiler.recorder.record(self._closing_site, start_ns)
        is_held = by_hand and self.freezer.is_frozen
        if is_held and not (self.attachment and self.attachment.stage.window):
            self._wait_frozen()

    def _wait_frozen(self) -> None:
        """Hold a game whose frames end only by hand."""
        with own_imports:
            from framescope.stage import frozen_wait

        with frozen_wait.thawing_at_signals(self.freezer):
            frozen_wait.wait(self.profiler, self.freezer)

    def configure(self, options: Options) -> None:
        self._options = options
        if options.history:
            self.profiler.history.max_frames = options.history
        if options.gpu_latency:
            self.profiler.gpu.latency = options.gpu_latency
        if options.budget_ms:
            self.profiler.closer.budget.wanted_ns = round(options.budget_ms * 1e6)
        if (
            query_options := QueryOptions(options.gpu_timer, tuple(options.gpu_counters))
        ) != QueryOptions():
            self.profiler.gpu.query_options = query_options
        for frame in options.gpu_detail:
            self.profiler.gpu.detail.request(int(frame))
        self.saves.with_thumbnails = options.save_thumbnails
        if options.save_hitches:
            self.saves.hitch_folder = os.path.abspath(options.save_hitches)
            self.saves.prepare()
        silence(self.profiler.state.tables, options.advice, options.ignore_advice)
        if options.freeze_on:
            self.freezer.has_triggers = True
            self.source.freezing_triggers = tuple(map(Trigger.parse, options.freeze_on))
        if conditions := (*options.pause_on, *options.freeze_on):
            self.profiler.triggers.armed = tuple(dict.fromkeys(map(Trigger.parse, conditions)))

    def attach(self, options: Options, main_module: str | None = None, program: str = "") -> None:
        if self.attachment is None:
            self._name_main_module(main_module)
            self._program = program
            self.attach_dormant(options)
            with own_imports:
                assert self.attachment
                self.attachment.start_measuring()
            if not options.children:
                self._awaits_frame = False
                self.saw_window()
            if not self.profiler.frame_number:
                self.profiler.restart_frame()

    def attach_dormant(self, options: Options) -> None:
        """Hook the libraries, but measure nothing until this process shows a window."""
        self.configure(options)
        self.signal_handlers.install()
        with own_imports:
            from framescope.hosts.attachment import Attachment

            self.attachment = Attachment(self, options)
        self._awaits_frame = self._awaits_window = True

    def _name_main_module(self, name: str | None = None) -> None:
        if name is None:
            name = getattr(getattr(sys.modules.get("__main__"), "__spec__", None), "name", "")
        self.profiler.game_code.set_main_module(name or "")

    def saw_window(self) -> None:
        """Start whatever was waiting to know that this process has a window."""
        if not (self._awaits_window and self.attachment):
            return
        self._awaits_window = False
        if not self.attachment.is_measuring:
            with Boundary("profiling a child process"), own_imports:
                self._name_main_module()
                self.saves.label = f"-{os.getpid()}"
                if self._is_forked:
                    self.profiler.start_afresh()
                self.attachment.start_measuring()
        if (options := self.attachment.options).window:
            self._open_window(options, self._program or (sys.argv[0] if sys.argv else ""))
        if self.on_window:
            self.on_window()

    def use_second_window(self) -> bool:
        """Show the panels as --window does, if an overlay was wanted. Return whether they are."""
        if self.sender or not (self.attachment and self.attachment.options.draws_overlay):
            return False
        self.saw_window()
        options = replace(self.attachment.options, window=True)
        self._open_window(options, self._program or (sys.argv[0] if sys.argv else ""))
        return self.sender is not None

    def _begin_frames(self) -> None:
        self._awaits_frame = False
        self.saw_window()
        if self.before_first_frame:
            self.before_first_frame()

    def _open_window(self, options: Options, program: str) -> None:
        assert self.attachment
        stage = self.attachment.stage
        with Boundary("the second window"), own_imports:
            from framescope.link import sender, window_process

            self.saves.prepare()
            pipes = window_process.start({"program": program, "options": asdict(options)})
            self.sender = sender.Sender(self.profiler, self.source, pipes)
            self.sender.status.why_no_gpu = lambda: stage.window.why_no_gpu if stage.window else ""
            self.sender.start()
            if gc.isenabled():
                gc.collect()  # our imports have made one due, which would pass for the game's

    def draw_panels(self) -> None:
        if self.embedded is None:
            with own_imports:
                from framescope.ui.embedded import Embedded

            site = self.profiler.sites.intern("overlay", Kind.OVERLAY)
            scope = self.profiler.recorder.scope_at(site)
            self.embedded = Embedded(self.source, self._options, scope)
            self.own_overlays += 1
        self.embedded.draw()

    def detach(self) -> None:
        attachment, self.attachment = self.attachment, None
        self._awaits_frame = False
        self.freezer.thaw()
        if self.sender:
            self.sender.finish()
            self.sender = None
        if attachment:
            attachment.undo()
            self.signal_handlers.undo()
        self._ended_by_hand = None

    def after_fork_in_child(self) -> None:
        """The child may record. The window, and the files to write at exit, are the parent's."""
        may_be_a_game = bool(self.attachment and self.attachment.options.children)
        self.profiler.after_fork_in_child(may_be_a_game)
        interrupts.after_fork_in_child()
        self.freezer.after_fork_in_child()
        self.after_frame = self.saves.stream = None
        if self.sender:
            self.sender.after_fork_in_child()
        if self.attachment:
            self.attachment.stage.window_overlay.renew_lock()
        if self.attachment and may_be_a_game:
            self._fall_dormant(self.attachment)
        elif self.attachment:
            self.attachment.stage.disown()

    def _fall_dormant(self, attachment: "Attachment") -> None:
        self._awaits_frame = self._awaits_window = self._is_forked = True
        self.sender = self._ended_by_hand = None
        attachment.stop_measuring()
        if window := attachment.stage.window:
            attachment.stage.forget(window)


runtime = Runtime(Profiler())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=runtime.after_fork_in_child)

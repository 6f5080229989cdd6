"""wgpu, and so pygfx: a GPU span for each pass, scopes in encoders, and render statistics."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from framescope.core import real_threads
from framescope.core.model import render_counts
from framescope.core.model.frames import Track
from framescope.core.model.records import Tags
from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Rule
from framescope.core.recorder.protocols import Queue
from framescope.hosts.wgpu.pass_names import PassNames, PassOrigin, pipeline_name, target_name
from framescope.hosts.wgpu.queue import INSIDE_ENCODERS, Recording, WgpuQueue, Work, opener_code
from framescope.hosts.wgpu.resources import WgpuResources
from framescope.hosts.wgpu.rules import rules
from framescope.stage.stage import Stage

_TIMESTAMPS = "timestamp-query"
_QUEUE, _RECORDING, _PASS = "_framescope_queue", "_framescope_recording", "_framescope_pass"


class _OpenPass(NamedTuple):
    recording: Recording
    work: Work
    origin: PassOrigin
    target: str
    pipelines: list[str]  # the first two
    tally: bytes | None  # as it began, unless another pass was open
    number: int  # among the thread's


def _watch_pipelines(begun: Any, names: list[str]) -> None:
    """Fill in `names`. Once the pass has a second pipeline, the game's calls are direct again."""

    def set_pipeline(pipeline: Any) -> None:
        type(begun).set_pipeline(begun, pipeline)
        if len(names) < 2 and (name := pipeline_name(pipeline)) not in names:
            names.append(name)
        if len(names) == 2:
            vars(begun).pop("set_pipeline", None)

    begun.set_pipeline = set_pipeline


class _Thread(real_threads.Local):
    def __init__(self) -> None:
        self.scopes: list[Work] = []  # those that name no encoder
        self.open_passes = 0
        self.begun_passes = 0


class _Devices:
    """The queues of all wgpu devices. Our state lives on wgpu's objects, and so dies with them."""

    def __init__(self, stage: Stage, api: Any) -> None:
        self._stage, self._profiler = stage, stage.profiler
        self._queues: weakref.WeakSet[WgpuQueue] = weakref.WeakSet()
        self._thread = _Thread()
        self._names = PassNames(self._profiler.state)
        hook = stage.patches.hook
        hook(api.GPUAdapter, "request_device_async", self._request_device)
        hook(api.GPUCommandEncoder, "begin_render_pass", self._begin_pass)
        hook(api.GPUCommandEncoder, "begin_compute_pass", self._begin_pass)
        hook(api.GPUCommandEncoder, "finish", self._finish)
        hook(api.GPURenderPassEncoder, "end", self._end_pass)
        hook(api.GPUComputePassEncoder, "end", self._end_pass)
        hook(api.GPUQueue, "submit", self._submit)
        self._encoder_type = api.GPUCommandEncoder
        self._changes_target = stage.draw_calls.reporter(Rule(Count.TARGET_CHANGES))
        self._clears = stage.draw_calls.reporter(Rule(Count.CLEARS))
        self._profiler.gpu.devices = self
        stage.patches.cleanups.append(self._stop)

    def _stop(self) -> None:
        self.poll(True)
        self._profiler.gpu.devices = None

    @property
    def _is_seen(self) -> bool:
        profiler = self._profiler
        is_on = profiler.recorder.enabled and not profiler.gpu.boundary.failed
        return is_on and not profiler.threads.current_log().suspended

    @property
    def tracks(self) -> list[Track]:
        return [queue.track for queue in self._queues]

    def _request_device(self, real: Callable[..., Any], adapter: Any, **keywords: Any) -> Any:
        """Add timestamps to the features that the game asks for: they can be had only now."""
        ours = [name for name in (_TIMESTAMPS, INSIDE_ENCODERS) if name in adapter.features]
        features = dict.fromkeys((*keywords.get("required_features", ()), *ours))
        return real(adapter, **{**keywords, "required_features": list(features)})

    def _queue(self, device: Any) -> WgpuQueue | None:
        if not hasattr(device, _QUEUE):
            setattr(device, _QUEUE, None)
            gpu = self._profiler.gpu
            if _TIMESTAMPS not in device.features:
                gpu.report_no_timer(
                    "the wgpu device has no timestamps, or is older than fs.attach()"
                )
                return None
            with gpu.boundary, self._stage.draw_calls.unseen():
                note = (
                    "wgpu cannot read both clocks at once. Bars may be early by their clock error."
                )
                queue = WgpuQueue(self._profiler, device, gpu.new_track("", note))
                if queue.has_times:
                    setattr(device, _QUEUE, queue)
                    self._queues.add(queue)
                    self._profiler.state.machine["gpu"] = str(device.adapter.summary)
                else:
                    gpu.report_no_timer("the wgpu device's timestamps are all zero")
        found: WgpuQueue | None = getattr(device, _QUEUE)
        return found

    def _recording(self, encoder: Any) -> Recording | None:
        if not hasattr(encoder, _RECORDING):
            queue = self._queue(encoder._device)
            setattr(encoder, _RECORDING, Recording(queue, weakref.ref(encoder)) if queue else None)
        found: Recording | None = getattr(encoder, _RECORDING)
        return found

    def find_queue(self, encoder: object, /) -> Queue | None:
        if encoder is None:
            return self
        return self._recording(encoder) if isinstance(encoder, self._encoder_type) else None

    def begin(self, token: int, site: int, thread: int, /) -> bool:
        """Open a scope with no encoder. It holds the passes recorded or submitted inside it."""
        work = Work(
            site, thread, self._profiler.now_ns(), token, opener=opener_code(self._profiler)
        )
        self._thread.scopes.append(work)
        return True

    def end(self, token: int, tags: Tags | None, /) -> None:
        scopes = self._thread.scopes
        if work := next((each for each in reversed(scopes) if each.token == token), None):
            scopes.remove(work)
            work.tags = tags

    def _begin_pass(self, real: Callable[..., Any], encoder: Any, **keywords: Any) -> Any:
        recording = self._recording(encoder) if self._is_seen else None
        if not recording:
            return real(encoder, **keywords)
        profiler, thread, log = self._profiler, self._thread, self._profiler.threads.current_log()
        origin = self._names.origin(keywords.get("label") or "")
        around = (*thread.scopes, *recording.open)
        work = Work(origin.site, log.track, profiler.now_ns(), 0, around, is_pass=True)
        if keywords.get("timestamp_writes"):  # a pass has room only for the game's own
            if not any(scope.queries for scope in recording.open):
                recording.dropped += 1
        elif (query := recording.take_queries(2)) is not None:
            keywords["timestamp_writes"] = recording.queue.stamps.writes(query)
            work.queries = [query, query + 1]
        try:
            begun = real(encoder, **keywords)
        except BaseException:
            if work.queries:
                recording.give_back(2)
            raise
        tally = None if thread.open_passes else log.tally() or render_counts.NO_TALLY
        thread.open_passes, thread.begun_passes = thread.open_passes + 1, thread.begun_passes + 1
        if "color_attachments" in keywords:
            self._count_attachments(keywords)
        recording.in_pass = True
        recording.work.append(work)
        own = _OpenPass(
            recording, work, origin, target_name(keywords), [], tally, thread.begun_passes
        )
        setattr(begun, _PASS, own)
        if not origin.is_labelled:
            _watch_pipelines(begun, own.pipelines)
        return begun

    def _count_attachments(self, keywords: dict[str, Any]) -> None:
        self._changes_target()
        loads = [each.get("load_op") for each in keywords["color_attachments"] if each]
        loads.append((keywords.get("depth_stencil_attachment") or {}).get("depth_load_op"))
        for _ in range(loads.count("clear")):
            self._clears()

    def _end_pass(self, real: Callable[[Any], None], ended: Any) -> None:
        real(ended)
        if own := vars(ended).pop(_PASS, None):
            vars(ended).pop("set_pipeline", None)
            self._name(own)
            thread, tally = self._thread, self._profiler.threads.current_log().tally()
            own.recording.in_pass, thread.open_passes = False, max(0, thread.open_passes - 1)
            # The totals are the thread's, so they mix passes that are recorded in turns.
            if own.tally and tally and own.number == thread.begun_passes:
                own.work.counts = render_counts.between(own.tally, tally)

    def _name(self, ended: _OpenPass) -> None:
        """Tell a pass from the others of its line, and nest it in the functions that led to it."""
        work, origin, callers = ended.work, ended.origin, ended.origin.callers[:-1]
        codes = [caller.code for caller in origin.callers]
        if work.around and (opener := work.around[-1].opener) in codes:
            callers = callers[codes.index(opener) + 1 :]  # the scope stands for the others
        sites = [caller.site for caller in callers]
        pipelines = ended.pipelines if len(ended.pipelines) == 1 else []
        if kind_site := self._names.kind_site(origin, ", ".join([ended.target, *pipelines])):
            sites.append(origin.site)
            work.site = kind_site
        work.around = (*work.around, *ended.recording.callers_of(work, sites))

    def _finish(self, real: Callable[..., Any], encoder: Any, **keywords: Any) -> Any:
        commands = real(encoder, **keywords)
        if recording := vars(encoder).pop(_RECORDING, None):
            recording.encoder = None
            setattr(commands, _RECORDING, recording)
        return commands

    def _submit(self, real: Callable[..., None], queue: Any, command_buffers: Any) -> None:
        submit_ns = self._profiler.now_ns()
        real(queue, command_buffers)
        for commands in command_buffers:
            if recording := vars(commands).pop(_RECORDING, None):
                recording.queue.submit(recording, tuple(self._thread.scopes), submit_ns)

    def close_frame(self, frame: int, /) -> list[int]:
        self._names.find_main_loop()
        with self._stage.draw_calls.unseen():
            return [each.track.number for each in list(self._queues) if each.close_frame(frame)]

    def poll(self, wait: bool, /) -> None:
        for queue in list(self._queues):
            queue.poll(wait)


def install(stage: Stage, backend: Any) -> None:
    _Devices(stage, backend._api)
    watchers = WgpuResources(stage.profiler.gpu_resources).watchers()
    for owner, name, rule in rules(backend._api):
        stage.draw_calls.count(owner, name, rule._replace(on_return=watchers.get(name)))

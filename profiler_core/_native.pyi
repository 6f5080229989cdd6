"""The C extension's interface. tests/native holds it to the built module."""

from collections.abc import Callable, Sequence
from types import CodeType, FrameType
from typing import Any, Self, final

from _typeshed import WriteableBuffer

from framescope.core.model.records import LogContents, OpenSpan, Tags

# record/

def kind_times_ns(
    records: bytes, kinds: bytearray, mask: int, since_ns: int, /
) -> tuple[int, ...]: ...
def longest_ns(records: bytes, wanted: bytearray, /) -> int: ...
def suspend_spans(recorder: object, kept: int, /) -> list[object]: ...
def resume_spans(recorder: object, spans: list[object], is_traced: bool, /) -> int: ...
def resident_bytes() -> int: ...
def private_bytes() -> int: ...
def watch_endings(last_call: Callable[[], None], /) -> None:
    """Take those of the signals that end a process which nobody handles."""

def unwatch_endings() -> bool:
    """Give them back. Return whether one has come already."""

def end_as_asked() -> None:
    """End the process by the signal that came."""

@final
class Log:
    track: int
    suspended: int
    def __new__(
        cls, limit: int, open_span_type: type[OpenSpan], contents_type: type[LogContents], /
    ) -> Self: ...
    def discard(self, token: int, /) -> None: ...
    def innermost_tags(self) -> Tags | None: ...
    def peek(self) -> LogContents | None: ...
    def take(self) -> LogContents | None: ...
    def take_counts(self) -> bytes | None: ...
    def tally(self) -> bytes | None: ...

@final
class Scope:
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

@final
class TimedFunction:
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Callable[..., Any]: ...

@final
class TimedBuiltin:
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...

@final
class Recorder:
    enabled: bool
    find_queue: Callable[[int, Any], object] | None
    find_caller: Callable[[str, int, FrameType], tuple[int, FrameType | None]] | None
    start_run: Callable[[], object] | None
    def __new__(
        cls,
        locate: Callable[[object, int, FrameType | None], int],
        thread_log: Callable[[], object],
        bad_end: Callable[[str | None, str | None, FrameType | None], None],
        clock: Callable[[], int] | None,
        /,
    ) -> Self: ...
    def scope(self, name: object) -> Scope: ...
    def gpu_scope(self, name: object, encoder: object = None) -> Scope: ...
    def scope_at(self, site: int, /) -> Scope: ...
    def gpu_scope_at(self, site: int, gpu_site: int, /) -> Scope: ...
    def own_scope_at(self, site: int, /) -> Scope: ...
    def begin(self, name: object) -> None: ...
    def end(self, name: object = None) -> None: ...
    def end_run(self) -> None: ...
    def caller_site(self, name: str, kind: int, /) -> int: ...
    def record(self, site: int, start_ns: int, /) -> None: ...
    def set_listener(self, listener: Callable[[int, bool], None] | None, /) -> None: ...
    def wrap(
        self, function: Callable[..., Any], site: int, binds: bool, /
    ) -> TimedFunction | TimedBuiltin: ...
    def wrap_calls(
        self, function: Callable[..., Any], name: str, kind: int, binds: bool, /
    ) -> TimedFunction | TimedBuiltin: ...

# trace/

@final
class Tracer:
    frame_number: int
    too_deep: int
    epoch: int
    counting_site: int
    event_ns: int
    events_left: int
    debt_ns: int
    muted_calls: int
    may_unhook: bool
    def __new__(
        cls,
        recorder: object,
        role_of: Callable[[CodeType, dict[str, Any] | None], int],
        site_of: Callable[[CodeType, bool], int],
        site_of_call: Callable[[CodeType, int, object], int],
        listen_to: Callable[[CodeType], int],
        disable: object,
        /,
    ) -> Self: ...
    @property
    def states(self) -> bytearray: ...
    @property
    def news(self) -> list[int | CodeType]: ...
    def set_role(self, code: CodeType, role: int, /) -> None: ...
    def set_pinned(self, code: CodeType, has_pinned: bool, /) -> None: ...
    def set_counted(self, code: CodeType, is_counted: bool, /) -> None: ...
    def take_counts(
        self, sites: list[int], codes: list[CodeType], is_known: bool, /
    ) -> tuple[bytes, int, bool]: ...
    # Python 3.11 has only these,
    def hook_after_switch(self) -> None: ...
    def hook_may_leave(self, code: CodeType, may_be_quiet: bool, /) -> None: ...
    def has_unseen_calls(self, code: CodeType, /) -> bool: ...
    def hook(self) -> bool: ...
    def unhook(self) -> None: ...
    def is_hooked(self) -> bool: ...
    # and later versions only these.
    def on_start(self, *event: object) -> object: ...
    def on_return(self, *event: object) -> object: ...
    def on_throw(self, *event: object) -> None: ...
    def on_unwind(self, *event: object) -> None: ...
    def on_call(self, *event: object) -> object: ...
    def on_c_return(self, *event: object) -> None: ...

# sample/

def module_name_at(globals_address: int, /) -> str: ...

@final
class Sampler:
    def __new__(
        cls,
        recorder: object,
        call_opcodes: bytes,
        launcher_file: str,
        switch_interval_us: int,
        limit: int,
        /,
    ) -> Self: ...
    def start(self) -> None: ...
    def stop(self) -> None: ...
    def stop_before_fork(self) -> None: ...
    def start_after_fork(self) -> None: ...
    def read(
        self, since_ns: int, until_ns: int, tracks: dict[int, int], forgets: bool, /
    ) -> bytes: ...
    def news(
        self, known_functions: int, known_nodes: int, /
    ) -> tuple[list[tuple[str, str, int, int]], list[tuple[int, ...]], int] | None: ...

# memory/

def start_allocations() -> None: ...
def stop_allocations() -> None: ...
def take_allocations() -> tuple[bytes, int, int]:
    """Return each origin's changes since the last call, the grain, and the samples with no room."""

def allocation_origin(origin: int, /) -> tuple[str, str, int, int, int]:
    """Return its function, file, line, the address of its globals, and the origin outside it."""

def set_allocation_owner(origin: int, owner: int, /) -> None:
    """Say whose its function is, so that later samples look no further than they must."""

def hook_numpy_allocator(api: object, /) -> None: ...
def hook_sdl_allocator(get_functions_at: int, set_functions_at: int, /) -> None: ...

# gpu/

@final
class Stamps:
    is_armed: bool
    is_detailed: bool
    on_edge: Callable[[int, bool], None]
    def __new__(
        cls,
        stamp: Callable[[int, int], None],
        is_current: Callable[[], bool],
        pool: list[int],
        grow_pool: Callable[[], None],
        raw: tuple[int, int, int],
        /,
    ) -> Self: ...
    @property
    def depth(self) -> int: ...
    @property
    def latest_ns(self) -> int: ...
    def take(self) -> tuple[Any, ...] | None: ...
    def lease(self, frames: int, until_ns: int, sentinel: tuple[int, int], /) -> bool: ...
    def retire(self) -> None: ...
    def forget(self) -> None: ...
    def resolve(
        self,
        edges: bytes,
        tallies: bytes,
        draws: bytes,
        ticks: list[int],
        bits: int,
        calibration: tuple[int, int],
        /,
    ) -> tuple[Any, ...] | None: ...

@final
class GlQueries:
    def __new__(cls, get_query_object: int, /) -> Self: ...
    def read(self, queries: Sequence[int], /) -> list[int] | None: ...

@final
class Counted:
    def __new__(
        cls,
        recorder: object,
        function: Callable[..., Any],
        rule: tuple[object, ...],
        paths: dict[int, bytes],
        binds: bool,
        /,
    ) -> Self: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Callable[..., Any]: ...

# probe/

@final
class Spies:
    origins_left: int
    @property
    def passed(self) -> int: ...
    def __new__(
        cls,
        observe: Callable[[int, int, int, Any, tuple[Any, ...], Any, Any], object],
        note_origin: Callable[[int, Any, Any], object],
        library_folder: str,
        /,
    ) -> Self: ...
    def add(
        self,
        target: object,
        *,
        writes: int | None = None,
        loads: bool = False,
        derives: bool = False,
        is_batch: bool = False,
    ) -> int | None: ...
    def watch(self, lines: dict[tuple[str, int], int] | None, /) -> None: ...
    def take(self, picks: int, /) -> list[tuple[int, int, int, int, int, int]]: ...
    def was_written(self, picture: object, /) -> bool: ...
    def close(self) -> None: ...

@final
class Batch: ...

def scan_pixels(address: int, pitch: int, row_bytes: int, rows: int, /) -> tuple[int, int]: ...

# draw/

def sort_rows(
    parts: tuple[bytes, ...], columns: object, sites: object, /
) -> list[tuple[int, int, int]]: ...
def merge_boxes(
    starts_ns: object,
    ends_ns: object,
    axis: tuple[int, int, float, float],
    buckets: tuple[int, int, int],
    /,
) -> bytes: ...
def write_quads(
    vertices_at: int,
    indices_at: int,
    base: int,
    count: int,
    white_uv: tuple[float, float],
    columns: Sequence[object],
    /,
) -> None: ...
def cover_pixels(
    window: tuple[int, int],
    overlay: tuple[int, int],
    size: tuple[int, int],
    covered: WriteableBuffer,
    /,
) -> None: ...

@final
class GlPaste:
    def __new__(
        cls,
        entry_points: Sequence[int],
        required: tuple[tuple[int, int], ...],
        switches: tuple[tuple[int, bool, bool], ...],
        settings: tuple[object, ...],
        vertex_count: int,
        /,
    ) -> Self: ...
    def draw(self) -> bool: ...

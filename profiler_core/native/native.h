/* Shared by the files of the C recorder. recorder/fallback has the same logic in Python.
 *
 * The GIL is the only lock. Anything that can run Python code (a callback, or on 3.11 any
 * allocation of a container, which may collect garbage) can therefore change a log, so no
 * pointer into a log is held across such a call. */
#ifndef FRAMESCOPE_NATIVE_H
#define FRAMESCOPE_NATIVE_H

#include "cpython.h"
#include "constants.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

#include "record/clock.h"

#define SITE_CACHE_SIZE 4096 /* a power of two */
#define CHAIN_CACHE_SIZE 1024 /* likewise */
#define BESIDE_THE_GAME Py_Ellipsis /* in place of an encoder: see the fallback's own_scope_at() */

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

#ifdef _WIN32
#define GL_CALL __stdcall
#else
#define GL_CALL
#endif
#define GL_TIMESTAMP 0x8E28
typedef void(GL_CALL *QueryCounter)(unsigned int query, unsigned int target);

/* Running totals. `hidden` counts the calls that added an unknown amount. */
typedef struct {
    int64_t known[STATISTICS], hidden[STATISTICS];
} Tally;

/* The draw that a thread is making. */
typedef struct {
    uint64_t target;
    int64_t vertices, instances; /* -1 if unknown */
    Py_ssize_t stamp;            /* the one before it, in a frame in detail */
    int32_t site, kind;
    char has_own_target;
    char is_timed, is_unseen; /* the latter stands for drawing that a library does from C */
} Draw;

/* One thread's calls to a graphics API. */
typedef struct {
    struct Stamps *stamps; /* of the context that it last drew in */
    Tally tally, tally_before_run, tally_before_frame;
    uint64_t target, pipeline;
    Draw draw;
    int suspended;      /* inside glBegin(), a display list or our own drawing */
    char is_counting;   /* it has made a counted call */
    char is_in_own_span; /* in an upload or the like, which needs no span of the tracer's */
    char is_in_call, has_no_timer, knows_pipeline;
} Drawing;

typedef struct {
    int64_t start_ns, end_ns;
    uint32_t site, depth;
} Span;

typedef struct {
    int64_t start_ns;
    uint64_t token; /* how an exit finds its own entry */
    PyObject *name; /* only for begin(), whose end() goes by name */
    PyObject *tags;
    PyObject *queue; /* the GPU queue that times it too */
    int32_t site;
    int32_t depth; /* a row, DETACHED or SILENT */
} OpenSpan;

typedef struct {
    PyObject_HEAD
    Span *spans; /* inside `buffer` */
    Py_ssize_t count, capacity, limit;
    OpenSpan *open;
    int open_count, open_capacity;
    int depth; /* the row of the next scope */
    int64_t earliest_ns;
    Py_ssize_t dropped;
    Py_ssize_t unseen_begins; /* begin() calls that found `open` full */
    PyObject *tags;           /* index in `spans` -> dict */
    PyTypeObject *open_span_type, *contents_type;
    long long track;
    PyObject *buffer;         /* bytes that nothing else refers to, until a frame takes them over */
    Py_ssize_t peak;          /* the most spans of a recent frame */
    Py_ssize_t sifted;        /* spans that frame/closer.c has looked at */
    Drawing drawing;
    int64_t lane_end_ns[MAX_DEPTH];
} Log;

typedef struct {
    PyObject *code, *name; /* owned, so that their addresses cannot be reused */
    int offset, kind;
    int32_t site;
} CachedSite;

typedef struct {
    uint64_t hash;   /* of a name, a kind, and the code and position of each call in a chain */
    PyObject *codes; /* owned, likewise */
    int32_t site;
} CachedChain;

typedef struct {
    PyObject_HEAD
    PyObject *locate, *thread_log, *bad_end, *clock;
    PyObject *find_queue; /* (site, encoder) -> what times a GPU scope, or None */
    PyObject *start_run;  /* () -> the Stamps for an automatic GPU span, or None */
    PyObject *find_caller; /* (name, kind, frame) -> a site, and the outermost frame that decided it */
    PyObject *listener;   /* (site, is_begin), or NULL */
    PyObject *key; /* of a thread's log, in its state's dict */
    char enabled;
    uint64_t next_token;
    uint64_t thread_id; /* whose log `log` is */
    Log *log;
    CachedSite sites[SITE_CACHE_SIZE];
    CachedChain chains[CHAIN_CACHE_SIZE];
} Recorder;

typedef struct {
    PyObject_HEAD
    char is_open;
} Gate;

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    Gate *gate;
    PyObject *function, *hook;
    PyObject *weak_references;
} Shortcut;

extern PyTypeObject LogType, RecorderType, ScopeType, MethodWrapperType, BuiltinWrapperType,
    GlQueriesType, TracerType, SamplerType, StampsType, CountedType, GlPasteType;

/* record/log.c */
int log_open(Log *log, uint64_t token, int32_t site, PyObject *name, int64_t now_ns);
int log_find(const Log *log, uint64_t token);
int log_close(Log *log, int index, int64_t now_ns);
int log_discard(Log *log, uint64_t token);
int span_rank(const OpenSpan *entry);
PyObject *log_records(const Log *log);
PyObject *log_give_records(Log *log);
void log_empty(Log *log);

/* record/log_object.c */
int log_is_plain(const Log *log);
int64_t log_latest_ns(const Log *log);
PyObject *log_tags(const Log *log);
PyObject *log_open_spans(const Log *log);
PyObject *Log_take_counts(Log *log, PyObject *ignored);
PyObject *tuple_of(PyTypeObject *type, PyObject **items, int count);

/* record/guard.c, record/shortcut.c */
extern PyTypeObject GuardType, InsideType, GateType, ShortcutType;
int guard_enter(void);
int guard_leave(PyObject *guard);
PyObject *take_error(void);

/* frame/ */
extern PyTypeObject CloserType, HistoryWriterType, PresenterType, QuickHookType;
PyObject *sampler_tap(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *tracer_tap(PyObject *module, PyObject *const *args, Py_ssize_t count);

/* record/frames.c, record/records.c, record/memory.c */
int frame_summarise(PyObject *frame, char *record);
Py_ssize_t frame_bytes(PyObject *frame);
PyObject *frame_summary(PyObject *module, PyObject *frame);
PyObject *frame_size(PyObject *module, PyObject *frame);
void sum_kind_times(PyObject *records, PyObject *kinds, unsigned int mask, int64_t since_ns, int64_t *totals_ns);
void sum_span_times(const void *spans, size_t count, PyObject *kinds, unsigned int mask, int64_t since_ns,
                    int64_t *totals_ns);
PyObject *kind_times_ns(PyObject *module, PyObject *args);
PyObject *longest_ns(PyObject *module, PyObject *args);
PyObject *resident_bytes(PyObject *module, PyObject *ignored);
PyObject *private_bytes(PyObject *module, PyObject *ignored);

/* memory/ */
PyObject *start_allocations(PyObject *module, PyObject *ignored);
PyObject *stop_allocations(PyObject *module, PyObject *ignored);
PyObject *take_allocations(PyObject *module, PyObject *ignored);
PyObject *allocation_origin(PyObject *module, PyObject *args);
PyObject *set_allocation_owner(PyObject *module, PyObject *args);
PyObject *hook_numpy_allocator(PyObject *module, PyObject *capsule);
PyObject *hook_sdl_allocator(PyObject *module, PyObject *args);

/* sample/results.c */
PyObject *module_name_at(PyObject *module, PyObject *args);

/* probe/ */
extern PyTypeObject SpiesType, BatchType;
PyObject *scan_pixels(PyObject *module, PyObject *args);

/* link/ */
extern PyTypeObject CourierType;
PyObject *flatten(PyObject *module, PyObject *value);

/* ending.c */
PyObject *watch_endings(PyObject *module, PyObject *callback);
PyObject *unwatch_endings(PyObject *module, PyObject *ignored);
PyObject *end_as_asked(PyObject *module, PyObject *ignored);

/* split/ */
PyObject *split_frames(PyObject *module, PyObject *args);
PyObject *roll_split(PyObject *module, PyObject *args);
PyObject *recent_means(PyObject *module, PyObject *args);

/* draw/ */
extern PyTypeObject GlExposuresType;
extern PyTypeObject CoverType;
PyObject *rasterise(PyObject *module, PyObject *args);
PyObject *vertex_bounds(PyObject *module, PyObject *args);
PyObject *write_box(PyObject *module, PyObject *args);
PyObject *write_figure(PyObject *module, PyObject *args);
PyObject *write_history(PyObject *module, PyObject *args);
PyObject *shrink_pixels(PyObject *module, PyObject *args);
PyObject *sort_rows(PyObject *module, PyObject *args);
PyObject *merge_boxes(PyObject *module, PyObject *args);
PyObject *write_quads(PyObject *module, PyObject *args);

/* record/recorder.c */
int64_t recorder_injected_now(Recorder *recorder);
Log *recorder_known_log(Recorder *recorder);
Log *recorder_log(Recorder *recorder);
int32_t recorder_site(Recorder *recorder, PyObject *name, int kind);
int recorder_record(Recorder *recorder, int32_t site, int64_t start_ns);
void recorder_notify(Recorder *recorder, int32_t site, int is_begin);

/* record/suspend.c */
PyObject *suspend_spans(PyObject *module, PyObject *args);
PyObject *resume_spans(PyObject *module, PyObject *args);

/* record/callers.c */
int32_t recorder_caller_site(Recorder *recorder, PyObject *name, int kind);

/* gpu/counted.c, gpu/collector.c, gpu/settler.c */
extern PyTypeObject CountedMethodType, CollectorType, SettlerType;

/* gpu/queue.c. Those that return int give -1 on error. */
int queue_begin(Recorder *recorder, Log *log, uint64_t token, int32_t site, PyObject *encoder, int64_t now_ns);
int queue_end(Recorder *recorder, Log *log, PyObject *queue, uint64_t token, PyObject *tags, int64_t *now_ns);
void queue_abandon(PyObject *queue, uint64_t token);

/* gpu/automatic.c and paths.c, likewise. `paths` and `stacks` are the dicts of gpu/draw_paths.py. */
int run_before_draw(Recorder *recorder, Log *log, PyObject *paths);
int run_after_draw(Recorder *recorder, Log *log);
int run_note_stack(PyObject *stacks);
int run_end(Recorder *recorder, Log *log);
int run_end_if_affordable(Recorder *recorder, Log *log);

/* gpu/tally.c. With no `end`, every count is unknown. */
void tally_subtract(int64_t *counts, const Tally *end, const Tally *start);

/* record/scope.c, record/wrapper.c */
int scope_bind_cheaply(void);
PyObject *scope_new(Recorder *recorder, int32_t site, PyObject *name);
PyObject *scope_on_gpu(PyObject *scope, int32_t gpu_site, PyObject *encoder);
PyObject *wrapper_new(Recorder *recorder, PyObject *function, int32_t site, PyObject *name,
                      int kind, int binds);

/* Releases the result of a call. Returns -1 if it failed. */
static inline int discard_result(PyObject *result)
{
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static inline int64_t recorder_now(Recorder *recorder)
{
    return recorder->clock ? recorder_injected_now(recorder) : quick_now();
}

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

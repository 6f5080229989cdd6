/* One GL context's timestamps. queue.c issues them for scopes, automatic.c for the game's drawing
 * functions, and stamp_results.c makes spans of their values some frames later.
 * recorder/fallback/stamps.py is the same in Python, less the automatic spans. */
#ifndef FRAMESCOPE_STAMPS_H
#define FRAMESCOPE_STAMPS_H

#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

#define NO_STAMP (-1)
#define OPENERS 3
#define SHORT_GAP_NS 100000 /* a stamp this recent also serves as the start of what follows */
#define RECENT_PATHS 251
#define MAX_STRETCHES 128 /* a frame, with the names of their functions */

/* The begin or the end of a GPU span. Several may share a stamp. */
typedef struct {
    int64_t issued_ns;
    int32_t site; /* NO_SITE for an end */
    int32_t depth;
    int32_t thread, is_counted;
    int64_t stamp; /* an index into the frame's queries */
} Edge;

/* A span whose begin has been resolved, and whose end has not. */
typedef struct {
    Edge edge;
    int64_t start_ns;
    Tally tally;
    char is_known;
} Begun;

/* As DRAW in model/gpu_detail.py. Until it is resolved, it holds the stamps around the draw. */
typedef struct {
    union {
        int64_t duration_ns;
        struct {
            int32_t before, after;
        } stamps;
    } time;
    int64_t program, target, vertices, instances;
    int32_t site, kind;
} DetailedDraw;

/* These two are PATH and STEP in draw_paths.py. */
typedef struct {
    int32_t number;      /* below MAX_PATHS */
    int32_t line_site;   /* the innermost function, at the line that draws */
    int32_t merged_site;
    int32_t step_count;  /* 0 for a stack that was not looked into */
} PathHead;

typedef struct {
    uint64_t code;
    int32_t key, function;
} Step;

#define SHOWN_IN_ITS_SCOPES 1 /* added to `code` */

typedef struct {
    PathHead head;
    Step steps[MAX_CALLERS];
} Path;

typedef struct {
    uint64_t hash;
    uint32_t frame; /* the only one for which it holds */
    Path path;
} RecentPath;

typedef struct {
    int32_t key, function; /* as in a step of a path */
    Py_ssize_t edge;       /* its begin, while that is in this frame's list; else -1 */
} AutomaticSpan;

/* A run is draws with no wait or long pause between them. A stretch is the part of a run between
 * two changes of the drawing function or of the target. */
typedef struct {
    AutomaticSpan open[MAX_CALLERS + 1]; /* they are the innermost of Stamps.depth */
    int count;
    char is_merging; /* the innermost is a merged span */
    uint64_t target;
    uint32_t draws;   /* of the stretch */
    int64_t drawn_ns; /* about when the last one returned; 0 if drawing that we cannot see may go on */
    uint32_t frame;   /* counts the calls of take() */
    int stretches, edges, spare_stamps; /* in this frame */
    int frame_draws, last_frame_draws;
    char is_fresh_spare;
    uint32_t path_frames[MAX_PATHS];         /* the latest in which each path had a span */
    uint32_t usual_draws[MAX_STRETCHES + 1]; /* of a frame's first stretch, its second and so on */
    RecentPath recent[RECENT_PATHS];
} Automatic;

typedef struct Stamps {
    PyObject_HEAD
    /* Each as a raw entry point, or else as a Python callable. */
    QueryCounter query_counter;
    void *(GL_CALL *current_context)(void);
    PyObject *stamp, *is_current, *grow_pool;
    void *context;
    /* How long `current_context` takes, and when it was last known to give ours. */
    int64_t asking_ns, current_at_ns;
    PyObject *on_edge; /* (depth, is_begin), or NULL */

    PyObject *pool, *queries; /* lists: free, and issued in this frame */
    PyObject *tags;           /* of this frame's scopes, by the number of ends before each */
    Edge *edges;
    Tally *tallies; /* one for each edge, once any call has been counted */
    Py_ssize_t edge_count, end_count, capacity, dropped;
    /* The latest stamp, unless a draw has followed it. */
    Py_ssize_t fresh;
    int64_t fresh_ns;
    int fresh_depth;

    char is_armed; /* polled and calibrated for this frame */
    /* Until its lease is over, it arms itself, as long as `sentinel` shows the same context. */
    int leased_frames;
    int64_t leased_until_ns;
    unsigned char(GL_CALL *is_query)(unsigned int);
    unsigned int sentinel;

    int depth;
    uint64_t tokens[MAX_DEPTH];
    uintptr_t openers[MAX_DEPTH][OPENERS]; /* the innermost code that ran as each scope began */
    Automatic automatic;

    char is_detailed; /* each draw of this frame is timed */
    DetailedDraw *draws;
    Py_ssize_t draw_count, untimed_draws;

    Begun begun[MAX_DEPTH];
    long long latest_ns, largest_correction_ns;
} Stamps;

/* The fields of a Taken in recorder/protocols.py. */
enum { TAKEN_QUERIES, TAKEN_EDGES, TAKEN_TALLIES, TAKEN_DROPPED, TAKEN_TAGS, TAKEN_DRAWS, TAKEN_UNTIMED_DRAWS, FIELDS_OF_TAKEN };

/* Those of a Delivery in gpu/pending_frames.py. */
enum { DELIVERY_FRAME, DELIVERY_TRACK, DELIVERY_BLOCK, DELIVERY_DRAWS, FIELDS_OF_DELIVERY };

/* The records of a Taken, borrowed. */
typedef struct {
    const Edge *edges;
    const Tally *tallies;
    const DetailedDraw *draws;
    Py_ssize_t edge_count, draw_count, stamp_count;
} Taken;

/* One moment on both clocks. */
typedef struct {
    long long cpu_ns;
    unsigned long long gpu_ticks;
} Calibration;

/* The spans that came of a Taken, as Resolved in recorder/protocols.py. It owns its bytes. */
typedef struct {
    PyObject *records, *submissions, *counts, *draws;
    int64_t earliest_ns;
    int is_whole;
} Resolved;

typedef void(GL_CALL *GetQueryObject)(unsigned int query, unsigned int name, uint64_t *value);

/* stamps.c. Those that return int give -1 on error. */
int stamps_are_current_at(Stamps *self, int64_t real_ns);
int stamps_are_ready(Recorder *recorder, Log *log, int64_t now_ns);
int stamps_move_to(Recorder *recorder, Log *log, Stamps *self);
int stamps_issue_at(Stamps *self, Recorder *recorder, int depth, int64_t now_ns);
int stamps_prepare_begin(Stamps *self, Recorder *recorder);
int stamps_add_edge(Stamps *self, Edge edge, const Tally *tally);
int stamps_take(Stamps *self, PyObject **fields);

/* gl_queries.c */
int queries_read(GetQueryObject get_query_object, PyObject *queries, uint64_t *values);

/* paths.c */
uint64_t stack_hash(void);
int path_find(PyObject *paths, uint64_t hash, Path *path);

/* automatic.c */
int automatic_close(Stamps *self, Log *log, int keep, Py_ssize_t stamp, int64_t issued_ns);
int automatic_end_frame(Stamps *self);

/* detail.c */
int detail_before_draw(Stamps *self, Recorder *recorder, Log *log, const Path *path);
int detail_after_draw(Stamps *self, Recorder *recorder, const Drawing *drawing);

/* stamp_results.c */
int taken_from(Taken *taken, PyObject *edges, PyObject *tallies, PyObject *draws, Py_ssize_t stamp_count);
int stamps_resolve(Stamps *self, const Taken *taken, uint64_t *ticks, int bits, Calibration calibration,
                   Resolved *resolved);
PyObject *Stamps_resolve(Stamps *self, PyObject *args);
PyObject *Stamps_forget(Stamps *self, PyObject *ignored);

static inline int is_tuple_of(PyObject *object, Py_ssize_t count)
{
    return PyTuple_Check(object) && PyTuple_GET_SIZE(object) == count;
}

/* Returns the real clock's time, given the recorder's. */
static inline int64_t real_ns_at(const Recorder *recorder, int64_t now_ns) { return recorder->clock ? quick_now() : now_ns; }

static inline int stamps_are_current(Stamps *self) { return stamps_are_current_at(self, quick_now()); }

static inline int stamps_issue(Stamps *self, Recorder *recorder, int depth)
{
    return stamps_issue_at(self, recorder, depth, recorder_now(recorder));
}

/* Returns an edge at the fresh stamp. */
static inline Edge fresh_edge(const Stamps *self, const Log *log, int32_t site)
{
    return (Edge){self->fresh_ns, site, 0, (int32_t)log->track, log->drawing.is_counting, self->fresh};
}

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

/* One GL context's timestamps. stamps.c issues them, and stamp_results.c makes spans of their
 * values some frames later. fallback/stamps.py is the same, less the automatic spans. */
#ifndef FRAMESCOPE_STAMPS_H
#define FRAMESCOPE_STAMPS_H

#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

/* The begin or the end of a GPU span. */
typedef struct {
    int64_t issued_ns;
    int32_t site; /* NO_SITE for an end */
    int32_t depth;
    int32_t thread, is_counted;
} Edge;

typedef struct {
    Edge edge;
    int64_t start_ns;
    Tally tally;
    char is_known;
} Begun;

typedef struct Stamps {
    PyObject_HEAD
    /* Each as a raw entry point, or else as a Python callable. */
    QueryCounter query_counter;
    void *(GL_CALL *current_context)(void);
    PyObject *stamp, *is_current, *grow_pool;
    void *context;

    PyObject *pool, *queries; /* lists: free, and issued in this frame */
    Edge *edges;
    Tally *tallies; /* one for each edge, once any call has been counted */
    Py_ssize_t capacity, dropped;
    char is_armed; /* polled and calibrated for this frame */
    /* Until its lease is over, it arms itself, as long as `sentinel` shows the same context. */
    int leased_frames;
    int64_t leased_until_ns;
    unsigned char(GL_CALL *is_query)(unsigned int);
    unsigned int sentinel;
    int depth;
    uint64_t tokens[MAX_DEPTH];

    /* A run is an automatic span: draws into one target, with no long pause between them. */
    char is_in_run, run_is_ahead; /* of its end stamp */
    Py_ssize_t run_end;           /* that stamp's index, or -1 */
    uint64_t run_target;
    int64_t drawn_ns;
    int runs, restamps;

    Begun begun[MAX_DEPTH];
    long long latest_ns;
} Stamps;

PyObject *Stamps_resolve(Stamps *self, PyObject *args);
PyObject *Stamps_forget(Stamps *self, PyObject *ignored);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

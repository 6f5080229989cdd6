/* Spies: stand-ins for a library's C functions, through which probes see calls and arguments.
 * They take the place of the C pointer, so they also reach methods that were bound earlier. */
#ifndef FRAMESCOPE_SPIES_H
#define FRAMESCOPE_SPIES_H

#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

#define MAX_SPIES 48
#define MAX_WATCHED_LINES 16
#define PLACE_CACHE_SIZE 512 /* a power of two */
#define WRITTEN_BITS 16384   /* likewise */
#define WRITES_NOTHING (-2)
#define WRITES_SELF (-1)

typedef struct {
    PyMethodDef *method; /* or else */
    PyTypeObject *type;  /* whose tp_init it is */
    PyCFunction real_method, method_stand_in;
    initproc real_init, init_stand_in;
    int writes; /* which argument the call draws on */
    char is_used, is_in_place;
    char loads, derives; /* these tell where each picture came from, so functions stay in place */
    char is_batch;       /* each item of its first argument counts as a call */
} Spy;

typedef struct {
    PyObject *self, *const *arguments, *keywords;
    Py_ssize_t count;
} Call;

/* One line's calls of one function, in this frame. */
typedef struct {
    int64_t calls, true_results;
    int64_t self_changes, argument_changes; /* from one call to the next */
    const void *last_self, *last_argument;
    int64_t stride, picks, picks_left, next_pick; /* one call of each stride is looked at */
} Count;

typedef struct {
    PyObject_HEAD
    PyObject *observe, *note_origin, *library_folder;
    PyObject *lines; /* (file, line) -> its number; NULL unless lines are being watched */
    PyThreadState *thread;
    char is_observing;
    const void *newest_picture; /* only ever compared */
    long long origins_left, passed, constructed;
    struct {
        uintptr_t position;
        int line;
    } places[PLACE_CACHE_SIZE];
    Count counts[MAX_WATCHED_LINES][MAX_SPIES];
    uint8_t written[WRITTEN_BITS / 8]; /* by a hash of the address, so it may have too many */
} Spies;

/* stand_ins.c. A spy keeps its number for good, since a call may still be inside its stand-in. */
extern Spy all_spies[MAX_SPIES];
int spy_number(PyObject *target);
void spy_put_in_place(Spy *spy, int is_in_place);
PyObject *spy_call_real(const Spy *spy, const Call *call, PyObject *tuple);

/* spies.c. `tuple` holds the arguments, or is NULL for a function that takes an array. */
PyObject *spied_call(int number, const Call *call, PyObject *tuple);
int count_is_picked(Count *count);
int observe_call(Spies *spies, int line, int number, const Call *call, PyObject *result, int64_t ns);

/* batches.c */
PyObject *call_with_batch(Spies *spies, int line, int number, const Call *call, PyObject *tuple);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

/* The path of an ordinary frame, from the present hook to the history.
 *
 * The state is Python's, and so is the code for every case. These files take only the ordinary one,
 * on that same state, and leave any other to Python before they have changed anything. */
#ifndef FRAMESCOPE_FRAME_H
#define FRAMESCOPE_FRAME_H

#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

/* An attribute of a Python object. On cold caches a lookup by name costs ten times a pointer's. */
typedef struct {
    PyObject *owner;
    PyObject **place; /* in the owner's __slots__, or `&owner` for a value that never changes */
} Slot;

/* A file lists its slots as X(NAME, "dotted.path"). A path that starts with "=" is read once. */
#define SLOT_NAME(name, path) name,
#define SLOT_PATH(name, path) path,

/* slots.c. Those that return int give -1 on error. */
Py_ssize_t slot_offset(PyTypeObject *type, const char *name);
int slots_bind(Slot *slots, const char *const *paths, int count, PyObject *root);
int slots_traverse(Slot *slots, int count, visitproc visit, void *arg);
void slots_release(Slot *slots, int count);

/* Returns the value, borrowed until Python code runs. */
static inline PyObject *slot_get(Slot slot) { return *slot.place ? *slot.place : Py_None; }

static inline int slot_is_true(Slot slot) { return *slot.place == Py_True; }

/* Returns -1, with an exception set, unless it holds an int. */
static inline int64_t slot_int(Slot slot) { return PyLong_AsLongLong(slot_get(slot)); }

/* Takes the reference. A NULL is an error that the caller will find with PyErr_Occurred(). */
static inline void slot_put(Slot slot, PyObject *value)
{
    if (value) Py_XSETREF(*slot.place, value);
}

static inline Slot slot_at(PyObject *owner, Py_ssize_t offset)
{
    return (Slot){owner, (PyObject **)((char *)owner + offset)};
}

/* gather.c */
enum { OF_THREAD_LOG, OF_THREAD_THREAD, OF_THREAD_TRACK, OF_THREAD_CPU, OF_THREAD_NAME_FIELD, OF_THREAD_SEEN_NAME, THREAD_SLOTS };
enum { OF_CLOCK_SOURCE, OF_CLOCK_NS_PER_CYCLE, OF_CLOCK_READ_NS, CLOCK_SLOTS };

typedef struct {
    PyTypeObject *block_type, *thread_type, *clock_type; /* borrowed from the closer's slots */
    Py_ssize_t of_thread[THREAD_SLOTS], of_clock[CLOCK_SLOTS];
} Gatherer;

typedef struct {
    PyObject *blocks, *counts; /* a list, and bytes or NULL */
    PyObject *track;           /* the caller's */
    int64_t cpu_ns;
} Gathered;

int gatherer_bind(Gatherer *gatherer, PyObject *block_type, PyObject *thread_type, PyObject *clock_type);
int threads_are_plain(const Gatherer *gatherer, PyObject *states, const Log *own);
int gather(const Gatherer *gatherer, PyObject *states, const Log *own, int reads_cpu, int64_t now_ns,
           Gathered *gathered);

/* hitches.c */
int detect_hitch(Slot seen, Slot typical, PyObject *ring, int64_t duration_ns, int64_t budget_ns);

/* closer.c */
void closer_sift(PyObject *closer, Log *log);
/* Returns when the next frame starts, or -1 on error. */
int64_t closer_end_frame(PyObject *closer, int64_t ended_ns, int *is_ordinary);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

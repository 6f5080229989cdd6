/* Automatic spans. tracer.c keeps the books, and tracer.py decides what is whose. Calls come from
 * trace_frames.c on Python 3.11, and from trace_monitoring.c on later versions. */
#ifndef FRAMESCOPE_TRACER_H
#define FRAMESCOPE_TRACER_H

#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

#define BUILTIN_CACHE_SIZE 4096 /* a power of two */

/* What we know of one code object, which owns it. */
typedef struct {
    uint32_t generation; /* of the tracer that filled it in */
    int32_t site;        /* of a library's function, NO_SITE until the game calls it */
    uint8_t role;
    uint8_t strikes;
    int open, open_builtins; /* its own spans, and those of the C functions that it has called */
    uint32_t chores;         /* events that gave no span, since `chores_frame` began */
    uint64_t chores_frame, rest_until_frame;
} Function;

/* A site's latest calls. */
typedef struct {
    int64_t since_ns, total_ns;
    uint64_t since_frame;
    uint32_t calls, tangles;
} Trial;

typedef struct {
    const PyMethodDef *definition;
    const char *c_name;
    PyObject *name; /* None for one that gets no spans */
} Builtin;

typedef struct {
    PyObject_HEAD
    Recorder *recorder;
    PyObject *role_of, *site_of, *name_of, *disable;
    PyObject *states_object;
    const uint8_t *states;
    Trial *trials;
    uint32_t generation;
    unsigned long long frame_number, too_deep;
    Builtin builtins[BUILTIN_CACHE_SIZE];
} Tracer;

extern Tracer *active_tracer;
extern Py_ssize_t code_slot;

/* tracer.c. Where these fail, the exception is the game's own, such as KeyboardInterrupt. */
Function *tracer_function(Tracer *tracer, PyObject *code, PyObject *globals);
int tracer_find_site(Tracer *tracer, Function *function, PyObject *code);
int tracer_builtin_site(Tracer *tracer, const PyMethodDef *definition, PyObject *callable,
                        int32_t *site);
int tracer_open(Tracer *tracer, uint64_t token, int32_t site);
int tracer_close(Tracer *tracer, uint64_t token);
uint32_t tracer_chore(Tracer *tracer, Function *function);
void tracer_mute(Tracer *tracer, int32_t site, uint8_t reason);

/* trace_frames.c or trace_monitoring.c */
extern PyMethodDef tracer_methods[];

static inline int is_game(const Function *function)
{
    return function->role == GAME || function->role == PART_OF_GAME;
}

static inline int is_muted(const Tracer *tracer, int32_t site)
{
    return site != NO_SITE && tracer->states[site] & 1; /* odd states are muted */
}

/* A frame's address is unique while it runs. With 1 added, it stands for the C call it is in. */
static inline uint64_t frame_token(const void *frame) { return AUTOMATIC | (uintptr_t)frame; }

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

/* Automatic spans. tracer.c keeps the books, and tracing/ decides what is whose. Calls come from
 * trace_frames.c and trace_steps.c on Python 3.11, and from trace_monitoring.c on later versions. */
#ifndef FRAMESCOPE_TRACER_H
#define FRAMESCOPE_TRACER_H

#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

/* Added to a frame's token, these stand for the library call that it is making. */
#define NATIVE_CALL 1
#define PYTHON_CALL 2

/* One thing that an instruction of the game calls. */
typedef struct Callee {
    struct Callee *next;
    const void *key; /* only for comparing */
    int32_t site;    /* NO_SITE if it gets no spans */
    char is_announced; /* it was seen before the call, and not at the start of a Python function */
} Callee;

typedef struct {
    Callee *callees;
    uint32_t idle_epoch; /* the tracer's, while none of them gets spans */
} Instruction;

/* What we know of one code object, which owns it. */
typedef struct {
    uint32_t generation; /* of the tracer that filled it in */
    int32_t site;        /* of a library's function, NO_SITE unless an engine's loop calls it */
    uint8_t role;
    char is_no_phase, has_pinned;
    char is_counted, is_cut; /* the latter: its count was given up, as too costly */
    int open, open_calls;    /* its own spans, and those of the native code that it has called */
    uint32_t chores;         /* events that gave no span, since `chores_frame` began */
    uint32_t events;         /* while it is counted */
    uint32_t idle_starts;    /* a library's, before any has had a span */
    uint64_t chores_frame;
    Instruction *instructions; /* one for each unit of bytecode, or NULL */
    int units;
#if HAS_MONITORING
    char is_heard;   /* a library's, whose returns are reported */
    char has_started; /* a library's, which has had a span that began at its start */
#else
    uint8_t strikes;
    char may_be_quiet, has_callees;
    uint32_t steps;                  /* instructions, since its last line began */
    uint32_t quiet_calls;            /* in a row, in which nothing needed the hook */
    uint32_t entries, whole_entries; /* while it is counted: all, and those before any cut */
    uint32_t epoch;                  /* of the next field */
    int calls, idle_calls;           /* instructions. `calls` is -1 until it is needed */
    uint64_t rest_until_frame;
#endif
} Function;

/* A site's latest calls. */
typedef struct {
    int64_t since_ns, total_ns, last_start_ns, last_ns;
    uint64_t since_frame;
    uint32_t calls, tangles;
    uint32_t unspanned; /* calls while it was muted, since they were last taken */
    uint32_t mean_ns;   /* of the latest whole trial */
} Trial;

typedef struct {
    PyObject_HEAD
    Recorder *recorder;
    PyObject *role_of, *site_of, *site_of_call, *listen_to, *disable;
    PyObject *states_object, *news;
    const uint8_t *states;
    Trial *trials;
    uint32_t generation;
    unsigned int epoch; /* it grows when a muted site comes back */
    unsigned long long frame_number, too_deep;
    int counting_site;
    long long event_ns, events_left, debt_ns; /* what counting costs, may cost, and has cost */
    unsigned long long muted_calls; /* those that the frame hook saw */
    PyObject *run;                  /* see tracing/census.py */
    unsigned long long run_until;
    long long run_allowance, run_events;
    uint32_t noise;                 /* it grows whenever the frame hook proves needed */
    char may_unhook;
} Tracer;

extern Tracer *active_tracer;
extern Py_ssize_t code_slot;

/* tracer.c. Where these fail, the exception is the game's own, such as KeyboardInterrupt. */
long tracer_ask(PyObject *question, PyObject *first, PyObject *second, PyObject *third);
Function *tracer_meet(Tracer *tracer, PyObject *code, PyObject *globals);
int tracer_find_site(Tracer *tracer, Function *function, PyObject *code);
int tracer_open(Tracer *tracer, uint64_t token, int32_t site);
int tracer_close(Tracer *tracer, uint64_t token);
void tracer_mute(Tracer *tracer, int32_t site, uint8_t reason);
void tracer_tell(Tracer *tracer, PyObject *news);

/* callees.c. These two return -1 on error. */
int site_of_callable(Tracer *tracer, Function *caller, PyObject *code, int unit, PyObject *callable,
                     int32_t *site);
int site_of_start(Tracer *tracer, Function *function, PyObject *code, RawFrame *caller, int32_t *site);
void forget_callees(Function *function);

/* counts.c */
int tracer_spend(Tracer *tracer, Function *function, int events);
void tracer_book_debt(Tracer *tracer, Log *log, int64_t now_ns);
int tracer_count_on(Tracer *tracer, PyObject *attachments);
PyObject *Tracer_set_counted(Tracer *self, PyObject *args);
PyObject *Tracer_set_pinned(Tracer *self, PyObject *args);
PyObject *Tracer_take_counts(Tracer *self, PyObject *args);

#define COUNTING_METHODS                                                \
    {"set_counted", METHOD(Tracer_set_counted), METH_VARARGS, NULL},    \
    {"set_pinned", METHOD(Tracer_set_pinned), METH_VARARGS, NULL},      \
    {"set_role", METHOD(Tracer_set_role), METH_VARARGS, NULL},          \
    {"take_counts", METHOD(Tracer_take_counts), METH_VARARGS, NULL}
PyObject *Tracer_set_role(Tracer *self, PyObject *args);

/* trace_frames.c or trace_monitoring.c */
extern PyMethodDef tracer_methods[];

#if !HAS_MONITORING /* trace_steps.c */
int on_step(PyObject *ignored, PyFrameObject *frame, int event, PyObject *argument);
int wants_watching(const Tracer *tracer, Function *function, PyCodeObject *code);
int watch(PyThreadState *thread, RawFrame *frame, int is_wanted);
#endif

static inline Function *known_function(const Tracer *tracer, PyObject *code)
{
    Function *function = code_extra((PyCodeObject *)code, code_slot);
    return function && function->generation == tracer->generation ? function : NULL;
}

static inline Function *tracer_function(Tracer *tracer, PyObject *code, PyObject *globals)
{
    Function *function = known_function(tracer, code);
    return function ? function : tracer_meet(tracer, code, globals);
}

/* Counts events that cost time and give no span. Returns how many this frame has had. */
static inline uint32_t tracer_chores(const Tracer *tracer, Function *function, uint32_t more)
{
    if (function->chores_frame != tracer->frame_number) {
        function->chores_frame = tracer->frame_number;
        function->chores = 0;
    }
    return function->chores += more;
}

static inline int is_game(const Function *function)
{
    return function->role == GAME || function->role == PART_OF_GAME;
}

static inline int is_library(const Function *function)
{
    return function->role == LIBRARY || function->role == LOOP;
}

static inline int is_muted(const Tracer *tracer, int32_t site)
{
    return site != NO_SITE && tracer->states[site] & 1; /* odd states are muted */
}

/* Returns the Python function that a call runs directly, borrowed, or NULL. */
static inline PyObject *python_function(PyObject *callable)
{
    if (PyMethod_Check(callable)) callable = PyMethod_GET_FUNCTION(callable);
    return PyFunction_Check(callable) ? callable : NULL;
}

static inline int makes_generator(const PyCodeObject *code)
{
    return code->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
}

/* A frame's address is unique while it runs. */
static inline uint64_t frame_token(const void *frame) { return AUTOMATIC | (uintptr_t)frame; }

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

/* The sampler: a thread that notes where every Python thread is, without the GIL or signals.
 *
 * It never follows one of the interpreter's pointers itself. The kernel copies what they point at,
 * and each copy is checked, since it may be stale or torn. It finds names and lines the same way,
 * so all that is left for the game's thread is to fetch finished records.
 *
 * sampler.c paces it. Each round, threads.c looks at every thread: walk.c copies its frames, codes.c
 * turns them into places, stacks.c numbers the stack, and backlog.c keeps the sample. */
#ifndef FRAMESCOPE_SAMPLER_H
#define FRAMESCOPE_SAMPLER_H

#include "system.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

#define LONGEST_GAP_NS 40000000 /* between two looks, unless the sampler was held up */
#define MAX_THREADS 256
#define MAX_WALK 2048 /* frames; further ones, outermost, become one unknown call */
#define MAX_FUNCTIONS 32768
#define MAX_NODES 262144
#define MAX_TEXT 1024
#define MAX_HINTS 6
#define MAX_OWN_FOLDERS 8
#define CODE_SLOTS (4 * MAX_WALK)
#define NO_STACK (-1) /* the thread runs no Python code */

static inline uint64_t mix_in(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

/* stacks.c. Its rows never move or change, so the game's thread may read those that are published. */

typedef struct {
    int length;
    Py_UCS4 *characters;
} Text;

typedef struct {
    Text name, file;
    int first_line;
    uintptr_t globals; /* only ever compared */
    char is_launcher;
    char is_own_work; /* it lies in one of `own_folders`, so what it calls is of no interest */
} SampledFunction;

typedef struct {
    int32_t function, line;
    int16_t column, end_column;
    int32_t is_calling;
} Place;

typedef struct {
    int32_t parent;
    Place place;
} Node;

typedef struct {
    Text launcher_file, own_folders[MAX_OWN_FOLDERS];
    int32_t function_count, node_count;
    int is_full; /* something did not fit, since this was last cleared */
    SampledFunction functions[MAX_FUNCTIONS];
    Node nodes[MAX_NODES];
    int32_t function_slots[2 * MAX_FUNCTIONS], node_slots[2 * MAX_NODES]; /* 0 is free */
    struct {
        uint16_t outside, inside;
    } repeats[MAX_FUNCTIONS];
} Stacks;

void stacks_init(Stacks *stacks);
int32_t stacks_function(Stacks *stacks, const SampledFunction *function);
int32_t stacks_number(Stacks *stacks, const Place *places, int count);
void stacks_free(Stacks *stacks);

/* codes.c */

typedef struct {
    uintptr_t address;
    CodeFields fields;
    Place *places; /* one for each unit of bytecode; NULL until it is loaded */
    uint64_t checked_in, uses;
} Code;

typedef struct {
    char is_call[256]; /* by opcode */
    Code slots[CODE_SLOTS];
    size_t count, units;
    uint64_t round;
} Codes;

int codes_place(Codes *codes, Stacks *stacks, const FrameFields *frames, int count, Place *places);
void codes_clear(Codes *codes);

/* walk.c */

/* Frames that lay apart from the rest in a thread's last stack, and probably do in its next. */
typedef struct {
    uintptr_t addresses[MAX_HINTS];
    int count;
} Hints;

typedef struct {
    Codes codes;
    Stacks stacks;
    FrameFields frames[MAX_WALK];
    Place places[2][MAX_WALK + 1];
} Walker;

int copy_thread(uintptr_t address, ThreadFields *thread);
int32_t walk_stack(Walker *walker, uintptr_t address, ThreadFields *thread, Hints *hints);

/* backlog.c. Both threads use it, under the worker's lock. */

typedef struct {
    int64_t time_ns, weight_ns;
    uint64_t thread, holder; /* native ids */
    int32_t stack;
    uint8_t activity, is_from_earlier_frame;
    uint8_t is_thinned; /* it stands for time on both sides of it */
} Sample;

typedef struct {
    Sample *samples; /* with room for `limit` */
    Sample waits[MAX_THREADS]; /* by slot: the wait that a thread is in, if its `thread` is set */
    int count, limit, slots_used;
    int64_t taken_until_ns, grain_ns;
    uint64_t lost, random;
} Backlog;

void backlog_add(Backlog *backlog, int slot, const Sample *sample);
int backlog_copy(const Backlog *backlog, int64_t until_ns, uint64_t caller, Sample *copies);
void backlog_forget(Backlog *backlog, int64_t until_ns);

/* threads.c */

typedef struct {
    uintptr_t address; /* of its PyThreadState; 0 for a free slot */
    uint64_t serial;
    ThreadHandle handle;
    int64_t cpu_ns, active_ns; /* the latter is when it was last known to have run */
    int64_t native_ns;         /* its CPU time since it was last seen to hold the GIL or to sleep */
    int is_listed, is_suspect; /* of waiting for the GIL */
    Hints hints;
    Sample sample; /* the latest, with NO_STACK for none */
} Watched;

typedef struct {
    PyInterpreterState *interpreter; /* static, as the GIL is, so both outlast Python's shutdown */
    const volatile Gil *gil;
    Watched slots[MAX_THREADS];
    int slots_used, rounds_unlisted;
    uintptr_t newest;
    unsigned long switch_number;
} Threads;

const volatile Gil *find_gil(unsigned long interval_us);
int threads_look(Threads *threads, Walker *walker, int64_t now_ns, int64_t elapsed_ns);
void threads_clear(Threads *threads);

/* sampler.c, results.c */

typedef struct {
    int64_t period_ns, reviewed_ns, cpu_ns, busy_ns, rounds;
    int spare_votes; /* above 0 while a core has mostly been spare */
} Pace;

/* What only the sampler's thread may touch while it runs, but for the backlog and published rows. */
typedef struct {
    Pace pace;
    Walker walker;
    Threads threads;
    Backlog backlog;
    Sample room[]; /* for the backlog */
} Workspace;

typedef struct {
    PyObject_HEAD
    Recorder *recorder;
    Worker *worker;
    Workspace *space;
    int64_t slowest_period_ns;
    volatile int is_wanted, error;
    int is_started;
    int32_t published_functions, published_nodes; /* under the lock */
    int32_t told_rows;                            /* their sum, when Python last asked */
    uint64_t reader, reader_serial;               /* the thread that last read */
    int put_offs; /* -1 during a fork, and then how often its start may still be put off */
    RawFrame *forking_frame; /* only ever compared */
} Sampler;

PyObject *raise_system_error(int error);
PyObject *sampler_read(Sampler *self, int64_t since_ns, int64_t until_ns, PyObject *tracks, int forgets,
                       int *has_news);
PyObject *Sampler_peek(Sampler *self, PyObject *args);
PyObject *Sampler_news(Sampler *self, PyObject *args);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

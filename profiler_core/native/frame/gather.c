/* Threads.take() of recorder/threads.py, while no thread has come or gone and every log is plain. */
#include "frame.h"

#ifdef _WIN32
#include <windows.h>
#endif

static const char *const THREAD_NAMES[THREAD_SLOTS] = {"log", "thread", "track", "cpu", "name_field", "seen_name"};
static const char *const CLOCK_NAMES[CLOCK_SLOTS] = {"source", "ns_per_cycle", "read_ns"};

#define OF_THREAD(name) slot_at(state, gatherer->of_thread[OF_THREAD_##name])
#define OF_CLOCK(name) slot_at(clock, gatherer->of_clock[OF_CLOCK_##name])

int gatherer_bind(Gatherer *gatherer, PyObject *block_type, PyObject *thread_type, PyObject *clock_type)
{
    gatherer->block_type = (PyTypeObject *)block_type;
    gatherer->thread_type = (PyTypeObject *)thread_type;
    gatherer->clock_type = (PyTypeObject *)clock_type;
    for (int index = 0; index < THREAD_SLOTS; index++) {
        if ((gatherer->of_thread[index] = slot_offset(gatherer->thread_type, THREAD_NAMES[index])) < 0) return -1;
    }
    for (int index = 0; index < CLOCK_SLOTS; index++) {
        if ((gatherer->of_clock[index] = slot_offset(gatherer->clock_type, CLOCK_NAMES[index])) < 0) return -1;
    }
    return 0;
}

static int has_its_name(const Gatherer *gatherer, PyObject *state)
{
    PyObject *thread = PyObject_CallNoArgs(slot_get(OF_THREAD(THREAD)));
    PyObject *name = thread ? PyObject_GetAttr(thread, slot_get(OF_THREAD(NAME_FIELD))) : NULL;
    int is_same = name == slot_get(OF_THREAD(SEEN_NAME));
    if (!name) PyErr_Clear(); /* the thread is gone */
    Py_XDECREF(name);
    Py_XDECREF(thread);
    return is_same;
}

/* Returns whether gather() can take these ThreadStates, a tuple. `own` is the caller's log. */
int threads_are_plain(const Gatherer *gatherer, PyObject *states, const Log *own)
{
    int has_own = 0, counting = 0;
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(states); index++) {
        PyObject *state = PyTuple_GET_ITEM(states, index);
        if (!Py_IS_TYPE(state, gatherer->thread_type)) return 0;
        const Log *log = (Log *)slot_get(OF_THREAD(LOG));
        if (!Py_IS_TYPE(log, &LogType) || log->dropped || !log_is_plain(log) || !has_its_name(gatherer, state)) return 0;
        if (log == own) has_own = 1;
        if (log->drawing.is_counting) counting++;
    }
    return has_own && counting <= 1;
}

/* Returns how long a thread has been on a CPU, or -1. recorder/cpu_time.py explains `source`. */
static int64_t read_cpu_ns(const Gatherer *gatherer, PyObject *clock, int is_caller)
{
    int64_t source = slot_int(OF_CLOCK(SOURCE));
#ifdef _WIN32
    (void)is_caller;
    ULONG64 cycles;
    if (!source || !QueryThreadCycleTime((HANDLE)(intptr_t)source, &cycles)) return -1;
    return llround((double)cycles * PyFloat_AsDouble(slot_get(OF_CLOCK(NS_PER_CYCLE))));
#else
    struct timespec time;
    if (!(is_caller || source) || clock_gettime(is_caller ? CLOCK_THREAD_CPUTIME_ID : (clockid_t)source, &time))
        return -1;
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
#endif
}

static int64_t cpu_since_last_ns(const Gatherer *gatherer, PyObject *clock, int is_caller)
{
    if (!Py_IS_TYPE(clock, gatherer->clock_type)) return -1;
    int64_t before_ns = slot_int(OF_CLOCK(READ_NS)), read_ns = read_cpu_ns(gatherer, clock, is_caller);
    slot_put(OF_CLOCK(READ_NS), PyLong_FromLongLong(read_ns));
    return 0 <= before_ns && before_ns <= read_ns ? read_ns - before_ns : -1;
}

static PyObject *block_of(const Gatherer *gatherer, Log *log, PyObject *track, int64_t now_ns, int64_t cpu_ns)
{
    int64_t latest_ns = log_latest_ns(log);
    if (!log->count) latest_ns = Py_MAX(latest_ns, now_ns);
    PyObject *fields[FIELDS_OF_BLOCK] = {
        [OF_BLOCK_TRACK] = Py_NewRef(track),
        [OF_BLOCK_RECORDS] = log_give_records(log),
        [OF_BLOCK_EARLIEST_NS] = PyLong_FromLongLong(log->earliest_ns),
        [OF_BLOCK_LATEST_NS] = PyLong_FromLongLong(latest_ns),
        [OF_BLOCK_TAGS] = log_tags(log),
        [OF_BLOCK_OPEN] = log_open_spans(log),
        [OF_BLOCK_SUBMISSIONS] = PyBytes_FromStringAndSize(NULL, 0),
        [OF_BLOCK_DROPPED] = PyLong_FromLong(0),
        [OF_BLOCK_FOLLOWS_NS] = PyLong_FromLong(0),
        [OF_BLOCK_CPU_NS] = PyLong_FromLongLong(cpu_ns),
        [OF_BLOCK_COUNTS] = PyBytes_FromStringAndSize(NULL, 0),
    };
    return tuple_of(gatherer->block_type, fields, FIELDS_OF_BLOCK);
}

/* Empties the logs that threads_are_plain() has just passed. The collector must be off. Returns -1 on
 * error. The caller releases what is in `gathered` either way. */
int gather(const Gatherer *gatherer, PyObject *states, const Log *own, int reads_cpu, int64_t now_ns,
           Gathered *gathered)
{
    if (!(gathered->blocks = PyList_New(0))) return -1;
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(states); index++) {
        PyObject *state = PyTuple_GET_ITEM(states, index), *track = slot_get(OF_THREAD(TRACK));
        Log *log = (Log *)slot_get(OF_THREAD(LOG));
        if (log->drawing.is_counting) Py_XSETREF(gathered->counts, Log_take_counts(log, NULL));
        int64_t cpu_ns = reads_cpu ? cpu_since_last_ns(gatherer, slot_get(OF_THREAD(CPU)), log == own) : -1;
        if (log == own) gathered->track = Py_NewRef(track);
        if (log == own) gathered->cpu_ns = cpu_ns;
        int has_run = log->count || log->open_count || cpu_ns >= (log == own ? 0 : NOTABLE_CPU_NS);
        PyObject *block = has_run ? block_of(gatherer, log, track, now_ns, cpu_ns) : NULL;
        log_empty(log);
        if (!has_run) continue;
        int status = block ? PyList_Append(gathered->blocks, block) : -1;
        Py_XDECREF(block);
        if (status < 0) return -1;
    }
    return PyErr_Occurred() ? -1 : 0;
}

/* The sampler's thread and its pace, and the object through which Python fetches its results. */
#include "sampler.h"

/* The thread rests this many times as long as it works, or longer. */
#define REST_WITH_SPARE_CORE 10
#define REST_WITHOUT 75
#define LONGEST_PERIOD_NS 20000000
#define REVIEW_NS 100000000
#define MAX_PUT_OFFS 4096

/* What only the sampler's thread may touch while it runs, but for the backlog and published rows. */
typedef struct {
    Walker walker;
    Threads threads;
    Backlog backlog;
} Workspace;

typedef struct {
    PyObject_HEAD
    Recorder *recorder;
    Worker *worker;
    Workspace *space;
    volatile int is_wanted, error;
    int is_started;
    int32_t published_functions, published_nodes; /* under the lock */
    int put_offs;
    RawFrame *forking_frame; /* only ever compared */
} Sampler;

typedef struct {
    int64_t period_ns, reviewed_ns, cpu_ns, busy_ns, rounds;
    int spare_votes; /* above 0 while a core has mostly been spare */
} Pace;

/* Sets the period from the cost of the latest rounds. */
static void review(Pace *pace, int64_t now_ns)
{
    int64_t cpu_ns = own_cpu_ns();
    int64_t cost_ns = (cpu_ns == UNKNOWN ? pace->busy_ns : cpu_ns - pace->cpu_ns) / pace->rounds;
    int votes = pace->spare_votes + (has_spare_core() ? 1 : -1);
    votes = Py_MAX(-2, Py_MIN(votes, 3));
    int64_t period_ns = cost_ns * (votes > 0 ? REST_WITH_SPARE_CORE : REST_WITHOUT);
    *pace = (Pace){Py_MAX(PERIOD_NS, Py_MIN(period_ns, LONGEST_PERIOD_NS)), now_ns, cpu_ns, 0, 0, votes};
}

static void publish(Sampler *self)
{
    Workspace *space = self->space;
    Stacks *stacks = &space->walker.stacks;
    worker_lock(self->worker);
    for (int slot = 0; slot < space->threads.slots_used; slot++)
        backlog_add(&space->backlog, slot, &space->threads.slots[slot].sample);
    if (stacks->is_full) space->backlog.lost++;
    stacks->is_full = 0;
    self->published_functions = stacks->function_count;
    self->published_nodes = stacks->node_count;
    worker_unlock(self->worker);
}

static void run(void *argument)
{
    Sampler *self = argument;
    Workspace *space = self->space;
    prepare_own_thread();
    int64_t looked_ns = real_now();
    Pace pace = {PERIOD_NS, looked_ns, own_cpu_ns(), 0, 0, 1};
    for (uint64_t random = 1; self->is_wanted && !self->error;) {
        /* A steady beat could fall in step with the game's frames. */
        random = mix_in(random, (uint64_t)looked_ns);
        int64_t gap_ns = pace.period_ns * 2 / 3 + (int64_t)(random % (uint64_t)(pace.period_ns / 2));
        worker_sleep(self->worker, gap_ns);
        int64_t now_ns = real_now();
        if (*(volatile char *)&self->recorder->enabled)
            self->error = threads_look(&space->threads, &space->walker, now_ns, now_ns - looked_ns);
        else threads_clear(&space->threads);
        if (!self->error) publish(self);
        looked_ns = now_ns;
        pace.rounds++;
        pace.busy_ns += real_now() - now_ns;
        if (now_ns - pace.reviewed_ns > REVIEW_NS) review(&pace, now_ns);
    }
    threads_clear(&space->threads);
    publish(self);
}

static PyObject *raise_system_error(int error)
{
#ifdef _WIN32
    return PyErr_SetFromWindowsErr(error);
#else
    errno = error;
    return PyErr_SetFromErrno(PyExc_OSError);
#endif
}

static void start(Sampler *self)
{
    self->put_offs = 0;
    if (self->is_started || self->error || worker_is_inherited(self->worker)) return;
    self->is_wanted = 1;
    int error = worker_start(self->worker);
    if (error) self->error = error;
    self->is_started = !error;
}

static PyObject *Sampler_start(Sampler *self, PyObject *Py_UNUSED(ignored))
{
    start(self);
    Py_RETURN_NONE;
}

static void stop(Sampler *self)
{
    self->is_wanted = self->put_offs = 0;
    if (self->is_started && !worker_is_inherited(self->worker)) worker_join(self->worker);
    self->is_started = 0;
}

static PyObject *Sampler_stop(Sampler *self, PyObject *Py_UNUSED(ignored))
{
    stop(self);
    Py_RETURN_NONE;
}

static int start_once_back(void *argument)
{
    Sampler *self = argument;
    int is_back = running_frame(PyThreadState_Get()) == self->forking_frame;
    if (self->put_offs > 1 && !is_back && !Py_AddPendingCall(start_once_back, self)) {
        self->put_offs--;
        return 0;
    }
    if (self->put_offs) start(self);
    Py_DECREF(self);
    return 0;
}

/* For os.register_at_fork(). Some Pythons count the threads after its hooks, and warn if there are
 * two. So the start waits until the caller of fork() runs again. */
static PyObject *Sampler_start_after_fork(Sampler *self, PyObject *Py_UNUSED(ignored))
{
    if (self->put_offs >= 0) Py_RETURN_NONE;
    self->forking_frame = running_frame(PyThreadState_Get());
    self->put_offs = MAX_PUT_OFFS;
    if (Py_AddPendingCall(start_once_back, self)) start(self);
    else Py_INCREF(self);
    Py_RETURN_NONE;
}

static PyObject *Sampler_stop_before_fork(Sampler *self, PyObject *Py_UNUSED(ignored))
{
    int was_on = self->is_started || self->put_offs;
    stop(self);
    if (was_on) self->put_offs = -1;
    Py_RETURN_NONE;
}

/* Returns the track of a thread, or -1 on error. */
static long track_of(PyObject *tracks, uint64_t native_id)
{
    PyObject *key = PyLong_FromUnsignedLongLong(native_id);
    PyObject *track = key ? PyObject_GetItem(tracks, key) : NULL;
    long number = track ? PyLong_AsLong(track) : -1;
    Py_XDECREF(key);
    Py_XDECREF(track);
    return number;
}

/* Returns the samples as Python's SAMPLE records. */
static PyObject *pack(const Sample *samples, int count, PyObject *tracks)
{
    struct {
        int64_t time_ns;
        uint32_t weight_us, stack, track;
        uint16_t holder, activity;
    } record;
    PyObject *packed = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(record));
    long track = 0;
    for (int index = 0; packed && index < count; index++) {
        const Sample *sample = &samples[index];
        if (!index || sample->thread != sample[-1].thread) track = track_of(tracks, sample->thread);
        long holder = sample->holder && track >= 0 ? track_of(tracks, sample->holder) : 0;
        record.time_ns = sample->time_ns;
        record.weight_us = (uint32_t)Py_MIN((sample->weight_ns + 500) / 1000, UINT32_MAX);
        record.stack = (uint32_t)sample->stack;
        record.track = (uint32_t)track;
        record.holder = holder <= UINT16_MAX ? (uint16_t)holder : 0;
        record.activity = sample->activity;
        if (track < 0 || holder < 0) Py_CLEAR(packed);
        else memcpy(PyBytes_AS_STRING(packed) + (size_t)index * sizeof(record), &record, sizeof(record));
    }
    return packed;
}

/* Keeps the samples after `since_ns`, and cuts short a wait from long before. Returns their count. */
static int keep_since(Sample *samples, int count, int64_t since_ns)
{
    int kept = 0;
    for (Sample *sample = samples; sample < samples + count; sample++) {
        int64_t room_ns = sample->time_ns - since_ns;
        if (sample->weight_ns > room_ns + 2 * LONGEST_PERIOD_NS) sample->weight_ns = room_ns;
        if (room_ns > 0) samples[kept++] = *sample;
    }
    return kept;
}

static PyObject *Sampler_read(Sampler *self, PyObject *args)
{
    long long since_ns, until_ns;
    PyObject *tracks;
    int forgets;
    if (!PyArg_ParseTuple(args, "LLOp:read", &since_ns, &until_ns, &tracks, &forgets)) return NULL;
    if (worker_is_inherited(self->worker)) return PyBytes_FromStringAndSize(NULL, 0);
    Backlog *backlog = &self->space->backlog;
    static _Thread_local uint64_t caller;
    if (!caller) caller = PyThread_get_thread_native_id();
    worker_lock(self->worker);
    Sample *samples = malloc((size_t)(backlog->count + backlog->slots_used + 1) * sizeof(Sample));
    int count = samples ? backlog_copy(backlog, until_ns, caller, samples) : 0;
    if (forgets) backlog_forget(backlog, until_ns);
    worker_unlock(self->worker);
    PyObject *packed = samples ? pack(samples, keep_since(samples, count, since_ns), tracks) : PyErr_NoMemory();
    free(samples);
    return packed;
}

static PyObject *text_object(Text text)
{
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text.characters, text.length);
}

static PyObject *function_row(const Stacks *stacks, int32_t row)
{
    const SampledFunction *function = &stacks->functions[row];
    return Py_BuildValue("NNiK", text_object(function->name), text_object(function->file),
                         function->first_line, (unsigned long long)function->globals);
}

static PyObject *node_row(const Stacks *stacks, int32_t row)
{
    const Place *place = &stacks->nodes[row].place;
    return Py_BuildValue("iiiiii", stacks->nodes[row].parent, place->function, Py_MAX(place->line, 0),
                         place->column, place->end_column, place->is_calling);
}

static PyObject *rows(const Stacks *stacks, PyObject *(*make)(const Stacks *, int32_t), int32_t first, int32_t stop)
{
    PyObject *list = PyList_New(0);
    for (int32_t row = first; list && row < stop; row++) {
        PyObject *cells = make(stacks, row);
        if (!cells || PyList_Append(list, cells) < 0) Py_CLEAR(list);
        Py_XDECREF(cells);
    }
    return list;
}

/* Returns the functions and nodes from these rows on, and how many samples were lost since the last
 * call, or None if there is none of these. Raises OSError once sampling has failed. */
static PyObject *Sampler_news(Sampler *self, PyObject *args)
{
    int known_functions, known_nodes;
    if (!PyArg_ParseTuple(args, "ii:news", &known_functions, &known_nodes)) return NULL;
    if (known_functions < 1 || known_nodes < 1) return PyErr_Format(PyExc_ValueError, "row 0 is Python's");
    if (worker_is_inherited(self->worker)) Py_RETURN_NONE;
    worker_lock(self->worker);
    int32_t functions = self->published_functions, nodes = self->published_nodes;
    unsigned long long lost = self->space->backlog.lost;
    self->space->backlog.lost = 0;
    worker_unlock(self->worker);
    if (functions <= known_functions && nodes <= known_nodes && !lost)
        return self->error ? raise_system_error(self->error) : Py_NewRef(Py_None);
    const Stacks *stacks = &self->space->walker.stacks;
    PyObject *new_functions = rows(stacks, function_row, known_functions, functions);
    PyObject *new_nodes = new_functions ? rows(stacks, node_row, known_nodes, nodes) : NULL;
    return Py_BuildValue("NNK", new_functions, new_nodes, lost);
}

/* Returns the name of the module whose globals lie at an address, or "". It runs no Python code. */
PyObject *module_name_at(PyObject *Py_UNUSED(self), PyObject *argument)
{
    void *globals = PyLong_AsVoidPtr(argument);
    if (PyErr_Occurred()) return NULL;
    PyObject *modules = PyImport_GetModuleDict(), *module;
    for (Py_ssize_t next = 0; PyDict_Check(modules) && PyDict_Next(modules, &next, NULL, &module);) {
        if (!PyModule_Check(module) || PyModule_GetDict(module) != globals) continue;
        PyObject *name = PyDict_GetItemString(globals, "__name__");
        if (name && PyUnicode_CheckExact(name)) return Py_NewRef(name);
    }
    return PyUnicode_FromString("");
}

/* Returns whether a sample of the calling thread shows the line that Python says it is at. */
static int sees_own_line(Walker *walker)
{
    uintptr_t address = (uintptr_t)PyThreadState_Get();
    PyFrameObject *frame = PyEval_GetFrame();
    ThreadFields thread;
    Hints hints = {0};
    if (!frame || !copy_thread(address, &thread) || thread.native_id != PyThread_get_thread_native_id()) return 0;
    int32_t stack = walk_stack(walker, address, &thread, &hints);
    return stack > UNKNOWN_ROW && walker->stacks.nodes[stack].place.line == PyFrame_GetLineNumber(frame);
}

/* Returns -1 with an exception set if this process cannot be sampled. */
static int prepare(Workspace *space, unsigned long switch_interval_us)
{
    char byte;
    Range always_there = {(uintptr_t)&PyCode_Type, 1, &byte};
    int error = copy_ranges(&always_there, 1);
    if (error) return raise_system_error(error), -1;
    if ((space->threads.interpreter = PyInterpreterState_Get()) != PyInterpreterState_Main())
        return PyErr_SetString(PyExc_RuntimeError, "this is not the main interpreter"), -1;
    if (!(space->threads.gil = find_gil(switch_interval_us)) || !sees_own_line(&space->walker))
        return PyErr_SetString(PyExc_RuntimeError, "this Python is not laid out as the one that framescope was built for"), -1;
    return 0;
}

static PyObject *Sampler_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *recorder, *launcher_file;
    const char *call_opcodes;
    Py_ssize_t opcode_count;
    unsigned long switch_interval_us;
    if (!PyArg_ParseTuple(args, "O!y#Uk:Sampler", &RecorderType, &recorder, &call_opcodes, &opcode_count,
                          &launcher_file, &switch_interval_us))
        return NULL;
    Sampler *self = (Sampler *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    /* Most of its pages are never touched. */
    if (!(self->space = calloc(1, sizeof(Workspace))) || !(self->worker = worker_new(run, self))) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    Walker *walker = &self->space->walker;
    while (opcode_count--) walker->codes.is_call[(unsigned char)call_opcodes[opcode_count]] = 1;
    stacks_init(&walker->stacks);
    walker->stacks.launcher_file = (Text){(int)PyUnicode_GET_LENGTH(launcher_file), PyUnicode_AsUCS4Copy(launcher_file)};
    if (!walker->stacks.launcher_file.characters || prepare(self->space, switch_interval_us) < 0) Py_CLEAR(self);
    return (PyObject *)self;
}

static void Sampler_dealloc(Sampler *self)
{
    if (self->worker) stop(self);
    /* A fork may have caught the thread in the middle of changing its tables. */
    if (self->worker && !worker_is_inherited(self->worker)) {
        codes_clear(&self->space->walker.codes);
        stacks_free(&self->space->walker.stacks);
        PyMem_Free(self->space->walker.stacks.launcher_file.characters);
        worker_free(self->worker);
    }
    free(self->space);
    Py_XDECREF(self->recorder);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Sampler_methods[] = {
    {"start", METHOD(Sampler_start), METH_NOARGS, NULL},
    {"stop", METHOD(Sampler_stop), METH_NOARGS, NULL},
    {"stop_before_fork", METHOD(Sampler_stop_before_fork), METH_NOARGS, NULL},
    {"start_after_fork", METHOD(Sampler_start_after_fork), METH_NOARGS, NULL},
    {"read", METHOD(Sampler_read), METH_VARARGS, NULL},
    {"news", METHOD(Sampler_news), METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject SamplerType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Sampler",
    .tp_basicsize = sizeof(Sampler),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = Sampler_new,
    .tp_dealloc = (destructor)Sampler_dealloc,
    .tp_methods = Sampler_methods,
};

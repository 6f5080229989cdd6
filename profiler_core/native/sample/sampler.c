/* The sampler's thread: how it starts and stops, and its pace. */
#include "sampler.h"

/* The thread rests this many times as long as it works, or longer. */
#define REST_WITH_SPARE_CORE 10
#define REST_WITHOUT 75
#define REVIEW_NS 100000000
#define MAX_PUT_OFFS 4096

/* Sets the period from the cost of the latest rounds. */
static void review(Pace *pace, int64_t slowest_period_ns, int64_t now_ns)
{
    int64_t cpu_ns = own_cpu_ns();
    int64_t cost_ns = (cpu_ns == UNKNOWN ? pace->busy_ns : cpu_ns - pace->cpu_ns) / pace->rounds;
    int votes = pace->spare_votes + (has_spare_core() ? 1 : -1);
    votes = Py_MAX(-2, Py_MIN(votes, 3));
    int64_t period_ns = cost_ns * (votes > 0 ? REST_WITH_SPARE_CORE : REST_WITHOUT);
    *pace = (Pace){Py_MAX(PERIOD_NS, Py_MIN(period_ns, slowest_period_ns)), now_ns, cpu_ns, 0, 0, votes};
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
    Pace *pace = &space->pace;
    *pace = (Pace){pace->period_ns, looked_ns, own_cpu_ns(), 0, 0, pace->spare_votes};
    for (uint64_t random = 1; self->is_wanted && !self->error;) {
        /* A steady beat could fall in step with the game's frames. */
        random = mix_in(random, (uint64_t)looked_ns);
        int64_t gap_ns = pace->period_ns * 2 / 3 + (int64_t)(random % (uint64_t)(pace->period_ns / 2));
        worker_sleep(self->worker, gap_ns);
        int64_t now_ns = real_now();
        if (*(volatile char *)&self->recorder->enabled)
            self->error = threads_look(&space->threads, &space->walker, now_ns, now_ns - looked_ns);
        else threads_clear(&space->threads);
        if (!self->error) publish(self);
        looked_ns = now_ns;
        pace->rounds++;
        pace->busy_ns += real_now() - now_ns;
        if (now_ns - pace->reviewed_ns > REVIEW_NS) review(pace, self->slowest_period_ns, now_ns);
    }
    threads_clear(&space->threads);
    publish(self);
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
    if (!self->is_started) worker_adopt(self->worker); /* others take its lock only with the GIL */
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
    self->reader_serial = 0; /* in the child, that thread has another id */
    stop(self);
    if (was_on) self->put_offs = -1;
    Py_RETURN_NONE;
}

/* Returns whether a sample of the calling thread shows the line that Python says it is at. */
static int sees_own_line(Walker *walker)
{
    uintptr_t address = (uintptr_t)PyThreadState_Get();
    PyFrameObject *frame = PyEval_GetFrame();
    ThreadFields thread;
    Hints hints = {0};
    if (!frame || !copy_thread(address, &thread) || thread.native_id != PyThread_get_thread_native_id())
        return 0;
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
    if ((space->threads.gil = find_gil(switch_interval_us)) && sees_own_line(&space->walker)) return 0;
    PyErr_SetString(PyExc_RuntimeError, "this Python differs from the one that framescope was built for");
    return -1;
}

/* Returns whether it could. */
static int keep_text(Text *text, PyObject *string)
{
    if (!PyUnicode_Check(string)) return PyErr_BadArgument();
    *text = (Text){(int)PyUnicode_GET_LENGTH(string), PyUnicode_AsUCS4Copy(string)};
    return text->characters != NULL;
}

static PyObject *Sampler_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *recorder, *launcher_file, *own_folders;
    const char *call_opcodes;
    Py_ssize_t opcode_count;
    unsigned long switch_interval_us;
    long long slowest_period_ns;
    int limit;
    if (!PyArg_ParseTuple(args, "O!y#UO!kLi:Sampler", &RecorderType, &recorder, &call_opcodes, &opcode_count,
                          &launcher_file, &PyTuple_Type, &own_folders, &switch_interval_us, &slowest_period_ns, &limit))
        return NULL;
    if (limit < 1) return PyErr_Format(PyExc_ValueError, "a frame needs room for a sample");
    if (PyTuple_GET_SIZE(own_folders) > MAX_OWN_FOLDERS) return PyErr_Format(PyExc_ValueError, "too many folders");
    Sampler *self = (Sampler *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    self->slowest_period_ns = slowest_period_ns;
    /* Most of its pages are never touched. */
    self->space = calloc(1, sizeof(Workspace) + (size_t)limit * sizeof(Sample));
    if (!self->space || !(self->worker = worker_new(run, self))) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    self->space->pace = (Pace){.period_ns = PERIOD_NS, .spare_votes = 1};
    self->space->backlog.samples = self->space->room;
    self->space->backlog.limit = limit;
    Walker *walker = &self->space->walker;
    while (opcode_count--) walker->codes.is_call[(unsigned char)call_opcodes[opcode_count]] = 1;
    stacks_init(&walker->stacks);
    int is_ready = keep_text(&walker->stacks.launcher_file, launcher_file);
    for (Py_ssize_t index = 0; is_ready && index < PyTuple_GET_SIZE(own_folders); index++)
        is_ready = keep_text(&walker->stacks.own_folders[index], PyTuple_GET_ITEM(own_folders, index));
    if (!is_ready || prepare(self->space, switch_interval_us) < 0) Py_CLEAR(self);
    return (PyObject *)self;
}

static void Sampler_dealloc(Sampler *self)
{
    if (self->worker) stop(self);
    /* A fork may have caught the thread in the middle of changing its tables. */
    if (self->worker && !worker_is_inherited(self->worker)) {
        codes_clear(&self->space->walker.codes);
        stacks_free(&self->space->walker.stacks);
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
    {"peek", METHOD(Sampler_peek), METH_VARARGS, NULL},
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

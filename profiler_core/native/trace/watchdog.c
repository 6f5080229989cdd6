/* Samples a thread's stack while its frame is overdue.
 *
 * run() is the whole life of the watchdog's thread. It takes the GIL only once a frame is late,
 * and runs no Python code: that could collect garbage, and so run the game's finalisers on a
 * thread that has no GL context. */
#include "native.h"

#define MAX_SAMPLES 200
#define MAX_STACK 64
#define LEAST_INTERVAL_NS 1000000
#define LONGEST_NAP_NS 50000000

typedef struct {
    PyObject_HEAD
    PyThread_type_lock stop; /* held until stop() */
    volatile int64_t deadline_ns;
    int64_t start_ns;
    PyObject *thread, *samples, *current_frames;
    char is_running, is_stopped;
} Watchdog;

/* A list of (code, line, module name), innermost first. */
static PyObject *stack_of(PyFrameObject *innermost)
{
    PyObject *stack = PyList_New(0);
    PyFrameObject *frame = (PyFrameObject *)Py_NewRef(innermost);
    while (stack && frame && PyList_GET_SIZE(stack) < MAX_STACK) {
        PyObject *globals = PyFrame_GetGlobals(frame);
        PyObject *module = PyDict_GetItemString(globals, "__name__");
        PyObject *entry = Py_BuildValue("NiO", PyFrame_GetCode(frame), PyFrame_GetLineNumber(frame),
                                        module ? module : Py_None);
        if (!entry || PyList_Append(stack, entry) < 0) Py_CLEAR(stack);
        Py_XDECREF(entry);
        Py_DECREF(globals);
        PyFrameObject *caller = PyFrame_GetBack(frame);
        Py_SETREF(frame, caller);
    }
    Py_XDECREF(frame);
    return stack;
}

static void sample(Watchdog *self, int64_t now_ns)
{
    /* On 3.11, a collection inside sys._current_frames() can also deadlock. */
    int was_collecting = PyGC_Disable();
    PyObject *frames = PyObject_CallNoArgs(self->current_frames);
    PyObject *frame = frames && PyDict_Check(frames) ? PyDict_GetItem(frames, self->thread) : NULL;
    if (frame && PyFrame_Check(frame)) {
        PyObject *taken = Py_BuildValue("LN", (long long)now_ns, stack_of((PyFrameObject *)frame));
        if (taken) PyList_Append(self->samples, taken);
        Py_XDECREF(taken);
    }
    Py_XDECREF(frames);
    PyErr_Clear();
    if (was_collecting) PyGC_Enable();
}

/* Without the GIL. Returns 0 once stopped. */
static int sleep_until_overdue(Watchdog *self)
{
    for (int64_t now_ns; (now_ns = real_now()) < self->deadline_ns;) {
        int64_t nap_ns = Py_MAX(1000, Py_MIN(self->deadline_ns - now_ns, LONGEST_NAP_NS));
        if (PyThread_acquire_lock_timed(self->stop, nap_ns / 1000, 0) == PY_LOCK_ACQUIRED) return 0;
    }
    return 1;
}

static PyObject *Watchdog_run(Watchdog *self, PyObject *Py_UNUSED(ignored))
{
    while (!self->is_stopped) {
        int is_overdue;
        Py_BEGIN_ALLOW_THREADS
        is_overdue = sleep_until_overdue(self);
        Py_END_ALLOW_THREADS
        int64_t now_ns = real_now();
        if (!is_overdue || now_ns < self->deadline_ns) continue; /* the frame ended meanwhile */
        sample(self, now_ns);
        /* Ever more seldom, so that a limited number of samples covers a frame of any length. */
        int64_t interval_ns = Py_MAX(LEAST_INTERVAL_NS, (now_ns - self->start_ns) / 16);
        int is_full = PyList_GET_SIZE(self->samples) >= MAX_SAMPLES;
        self->deadline_ns = is_full ? INT64_MAX : real_now() + interval_ns;
    }
    self->is_running = 0;
    Py_RETURN_NONE;
}

/* Watches the frame that begins now. Returns the samples of the last one, or None. */
static PyObject *Watchdog_watch(Watchdog *self, PyObject *args)
{
    PyObject *thread;
    long long start_ns, deadline_ns;
    if (!PyArg_ParseTuple(args, "O!LL:watch", &PyLong_Type, &thread, &start_ns, &deadline_ns))
        return NULL;
    Py_SETREF(self->thread, Py_NewRef(thread));
    self->start_ns = start_ns;
    self->deadline_ns = deadline_ns;
    if (!PyList_GET_SIZE(self->samples)) Py_RETURN_NONE;
    PyObject *fresh = PyList_New(0), *samples = self->samples;
    if (!fresh) return NULL;
    self->samples = fresh;
    return samples;
}

static PyObject *Watchdog_stop(Watchdog *self, PyObject *Py_UNUSED(ignored))
{
    if (!self->is_stopped) PyThread_release_lock(self->stop);
    self->is_stopped = 1;
    Py_RETURN_NONE;
}

static PyObject *Watchdog_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *current_frames;
    if (!PyArg_ParseTuple(args, "O:Watchdog", &current_frames)) return NULL;
    Watchdog *self = (Watchdog *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->deadline_ns = INT64_MAX;
    self->is_running = 1;
    self->thread = Py_NewRef(Py_None);
    self->current_frames = Py_NewRef(current_frames);
    if (!(self->samples = PyList_New(0)) || !(self->stop = PyThread_allocate_lock())) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    PyThread_acquire_lock(self->stop, NOWAIT_LOCK);
    return (PyObject *)self;
}

static void Watchdog_dealloc(Watchdog *self)
{
    if (self->stop) PyThread_free_lock(self->stop);
    Py_XDECREF(self->thread);
    Py_XDECREF(self->samples);
    Py_XDECREF(self->current_frames);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Watchdog_methods[] = {
    {"run", METHOD(Watchdog_run), METH_NOARGS, NULL},
    {"watch", METHOD(Watchdog_watch), METH_VARARGS, NULL},
    {"stop", METHOD(Watchdog_stop), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef Watchdog_members[] = {
    {"is_running", T_BOOL, offsetof(Watchdog, is_running), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject WatchdogType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Watchdog",
    .tp_basicsize = sizeof(Watchdog),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = Watchdog_new,
    .tp_dealloc = (destructor)Watchdog_dealloc,
    .tp_methods = Watchdog_methods,
    .tp_members = Watchdog_members,
};

/* Stands in front of a host's hook on a present, a look at events or a limiter, and leaves that hook out
 * of a routine frame. stage/quick_hooks.py says what each kind promises. */
#include "presenter.h"

typedef struct {
    Shortcut shortcut;
    Presenter *presenter;
    PyObject *rest; /* of a look: what deals with its result */
    int arguments;  /* that the usual call has */
    int habits;     /* that it notes */
} QuickHook;

static int is_usual(const QuickHook *hook, size_t count, PyObject *keywords)
{
    return PyVectorcall_NARGS(count) == hook->arguments && !keywords;
}

static void note_habits(Presenter *self, int habits)
{
    slot_put(self->slots[HABITS], PyLong_FromLongLong(NUMBER(HABITS) | habits));
}

static PyObject *call_present(PyObject *callable, PyObject *const *args, size_t count, PyObject *keywords)
{
    QuickHook *hook = (QuickHook *)callable;
    Presenter *self = hook->presenter;
    int64_t since_ns = recorder_now((Recorder *)GET(RECORDER));
    int may_repeat = is_usual(hook, count, keywords);
    PyObject *argument = may_repeat && hook->arguments ? args[0] : NULL;
    int is_same = self->last_hook == hook && self->last_argument == argument && self->last_window == GET(WINDOW);
    if (may_repeat && is_same && IS(IS_DIRECT) && presenter_serves(self))
        return presenter_present(self, hook->shortcut.function, args, count, since_ns);

    int64_t number = NUMBER(FRAME_NUMBER);
    self->last_hook = NULL;
    PyObject *result = PyObject_Vectorcall(hook->shortcut.hook, args, count, keywords);
    if (result && may_repeat && IS(IS_OPEN) && NUMBER(FRAME_NUMBER) == number + 1) {
        self->last_hook = hook;
        Py_XSETREF(self->last_argument, Py_XNewRef(argument));
        Py_XSETREF(self->last_window, Py_NewRef(GET(WINDOW)));
    }
    return result;
}

static PyObject *call_look(PyObject *callable, PyObject *const *args, size_t count, PyObject *keywords)
{
    QuickHook *hook = (QuickHook *)callable;
    Presenter *self = hook->presenter;
    Recorder *recorder = (Recorder *)GET(RECORDER);
    int64_t since_ns = recorder_now(recorder);
    if (!is_usual(hook, count, keywords) || !IS(IS_OPEN) || !IS(IS_QUIET) || IS(IS_PRESENTING) || NUMBER(POLLS))
        return PyObject_Vectorcall(hook->shortcut.hook, args, count, keywords);
    if (recorder_record(recorder, (int32_t)NUMBER(HOOKS_SITE), since_ns) < 0) return NULL;
    PyObject *result = PyObject_Vectorcall(hook->shortcut.function, args, count, NULL);
    if (!result) return NULL;
    since_ns = recorder_now(recorder);
    if (!IS(IS_OPEN) || (result != Py_None && !(PyList_CheckExact(result) && !PyList_GET_SIZE(result)))) {
        Py_SETREF(result, PyObject_CallFunction(hook->rest, "OL", result, (long long)since_ns));
        return result;
    }
    note_habits(self, hook->habits);
    slot_put(self->slots[POLLS], PyLong_FromLong(1));
    if (PyErr_Occurred() || recorder_record(recorder, (int32_t)NUMBER(HOOKS_SITE), since_ns) < 0) Py_CLEAR(result);
    return result;
}

/* Does as Budget.limit(). Returns -1 on error. */
static int note_limit(Presenter *self, double period_s)
{
    if (!(MIN_LIMIT_S <= period_s && period_s <= MAX_LIMIT_S)) return 0;
    int64_t period_ns = llround(period_s * 1e9);
    PyObject *thread = PyLong_FromUnsignedLong(PyThread_get_thread_ident()), *period = PyLong_FromLongLong(period_ns);
    PyObject *before = thread && period ? PyDict_SetDefault(GET(LIMITS), thread, period) : NULL;
    if (before && PyLong_AsLongLong(before) < period_ns && !PyErr_Occurred()) PyDict_SetItem(GET(LIMITS), thread, period);
    Py_XDECREF(thread);
    Py_XDECREF(period);
    return PyErr_Occurred() ? -1 : 0;
}

/* Its last argument is a number of frames a second, which may be left out. */
static PyObject *call_limiter(PyObject *callable, PyObject *const *args, size_t count, PyObject *keywords)
{
    QuickHook *hook = (QuickHook *)callable;
    PyObject *rate = is_usual(hook, count, keywords) && hook->arguments ? args[hook->arguments - 1] : NULL;
    int is_too_big = 0;
    double per_second = rate && PyFloat_CheckExact(rate)  ? PyFloat_AS_DOUBLE(rate)
                        : rate && PyLong_CheckExact(rate) ? (double)PyLong_AsLongAndOverflow(rate, &is_too_big)
                                                          : -1;
    if (per_second < 0 && (keywords || PyVectorcall_NARGS(count) >= hook->arguments))
        return PyObject_Vectorcall(hook->shortcut.hook, args, count, keywords);
    note_habits(hook->presenter, hook->habits);
    if (PyErr_Occurred() || (per_second > 0 && note_limit(hook->presenter, 1 / per_second) < 0)) return NULL;
    return PyObject_Vectorcall(hook->shortcut.function, args, count, NULL);
}

static PyObject *QuickHook_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *presenter, *function, *hook, *rest = Py_None;
    const char *kind;
    int arguments, habits;
    if (!PyArg_ParseTuple(args, "O!sOOii|O:QuickHook", &PresenterType, &presenter, &kind, &function, &hook,
                          &arguments, &habits, &rest))
        return NULL;
    vectorcallfunc call = !strcmp(kind, "present") && arguments <= 1 ? call_present
                          : !strcmp(kind, "look")                    ? call_look
                          : !strcmp(kind, "limiter")                 ? call_limiter
                                                                     : NULL;
    if (!call) return PyErr_Format(PyExc_ValueError, "there is no %s with %d arguments", kind, arguments);
    QuickHook *self = (QuickHook *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->shortcut.vectorcall = call;
    self->shortcut.function = Py_NewRef(function);
    self->shortcut.hook = Py_NewRef(hook);
    self->presenter = (Presenter *)Py_NewRef(presenter);
    self->rest = Py_NewRef(rest);
    self->arguments = arguments;
    self->habits = habits;
    return (PyObject *)self;
}

static int QuickHook_traverse(QuickHook *self, visitproc visit, void *arg)
{
    Py_VISIT(self->presenter);
    Py_VISIT(self->rest);
    return ShortcutType.tp_traverse((PyObject *)self, visit, arg);
}

static void QuickHook_dealloc(QuickHook *self)
{
    PyObject_GC_UnTrack(self);
    if (self->presenter->last_hook == self) self->presenter->last_hook = NULL;
    Py_DECREF(self->presenter);
    Py_DECREF(self->rest);
    ShortcutType.tp_dealloc((PyObject *)self);
}

PyTypeObject QuickHookType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.QuickHook",
    .tp_base = &ShortcutType,
    .tp_basicsize = sizeof(QuickHook),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Shortcut, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_new = QuickHook_new,
    .tp_traverse = (traverseproc)QuickHook_traverse,
    .tp_dealloc = (destructor)QuickHook_dealloc,
};

/* Stage.present() for a frame that keeps to the routine of stage/routine.py. */
#include "presenter.h"

static const char *const PATHS[] = {PRESENTER_SLOTS(SLOT_PATH)};

/* Returns whether the routine holds for a present of its window, now. */
int presenter_serves(Presenter *self)
{
    if (!IS(IS_OPEN) || IS(IS_PRESENTING) || !((Recorder *)GET(RECORDER))->enabled) return 0;
    int holds = NUMBER(HABITS) == NUMBER(USUAL_HABITS) && NUMBER(FRAME_NUMBER) < NUMBER(UNTIL_FRAME) &&
                PyLong_AsUnsignedLongMask(GET(THREAD)) == PyThread_get_thread_ident();
    PyObject *assumed = Py_NewRef(GET(ASSUMED));
    for (Py_ssize_t index = 0; holds && index + 2 < PyTuple_Size(assumed); index += 3) {
        PyObject *value = PyObject_GetAttr(PyTuple_GET_ITEM(assumed, index), PyTuple_GET_ITEM(assumed, index + 1));
        holds = value == PyTuple_GET_ITEM(assumed, index + 2);
        Py_XDECREF(value);
    }
    Py_DECREF(assumed);
    if (!PyErr_Occurred()) return holds;
    PyErr_Clear(); /* the general path will meet it too, and knows what to do */
    return 0;
}

/* Calls what is in a slot, unless that is None. Returns 0 if the answer is False, or -1 on error. */
static int take_step(Presenter *self, int slot)
{
    if (GET(slot) == Py_None) return 1;
    PyObject *step = Py_NewRef(GET(slot)), *answer = PyObject_CallNoArgs(step);
    int result = answer ? answer != Py_False : -1;
    Py_DECREF(step);
    Py_XDECREF(answer);
    return result;
}

/* Like take_step(), where an exception may be on its way. That one then goes on. */
static int take_last_step(Presenter *self, int slot)
{
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    int status = take_step(self, slot);
    if (type) PyErr_Restore(type, error, traceback);
    return type ? -1 : status;
}

static int paste(Presenter *self)
{
    if (GET(PASTE) == Py_None) return 1;
    if (take_step(self, ENTER_OVERLAY) < 0) return -1;
    int has_pasted = take_step(self, PASTE);
    return take_last_step(self, LEAVE_OVERLAY) < 0 ? -1 : has_pasted;
}

/* Does all that comes before the swap. Returns the site of that, or NO_SITE on error. */
static int32_t draw(Presenter *self, Recorder *recorder, Log *log, int64_t now_ns)
{
    if (run_end(recorder, log) < 0 || take_step(self, COUNT_PRESENT) < 0) return NO_SITE;
    int wants_picture = NUMBER(FRAME_NUMBER) >= NUMBER(PICTURE_FRAME) || now_ns - NUMBER(START_NS) > NUMBER(LATE_NS);
    int status = PyErr_Occurred() ? -1 : wants_picture ? take_step(self, EXPOSE) : 1;
    if (status > 0) status = take_step(self, CHECK);
    if (status > 0) status = paste(self);
    if (!status) status = take_step(self, DRAW_ANY);
    if (status < 0 || run_end(recorder, log) < 0) return NO_SITE;
    return recorder_caller_site(recorder, GET(WAIT_NAME), KIND_WAIT);
}

static int64_t close_span(Recorder *recorder, Log *log, uint64_t token)
{
    int64_t now_ns = recorder_now(recorder);
    int index = log_find(log, token);
    if (index >= 0) log_close(log, index, now_ns);
    return now_ns;
}

static int end_frame(Presenter *self, Recorder *recorder, int64_t swapped_ns)
{
    int is_ordinary;
    slot_put(self->slots[HABITS], PyLong_FromLong(0));
    slot_put(self->slots[POLLS], PyLong_FromLong(0));
    int64_t start_ns = closer_end_frame(GET(CLOSER), swapped_ns, &is_ordinary);
    if (PyErr_Occurred()) return -1;
    slot_put(self->slots[ENDED_NS], Py_NewRef(GET(START_NS)));
    if (!is_ordinary) slot_put(self->slots[PICTURE_FRAME], PyLong_FromLong(0)); /* it may have been a hitch */
    int32_t site = (int32_t)NUMBER(CLOSING_SITE);
    if (!IS(IS_OPEN) || swapped_ns >= NUMBER(DUE_NS)) {
        if (recorder_record(recorder, site, start_ns) < 0 || take_step(self, FOLLOW_UP) < 0) return -1;
        site = (int32_t)NUMBER(HOOKS_SITE);
    }
    return recorder_record(recorder, site, start_ns);
}

/* Presents with `swap(*args)`, and returns what that does. Our own time began at `since_ns`. */
PyObject *presenter_present(Presenter *self, PyObject *swap, PyObject *const *args, size_t count, int64_t since_ns)
{
    Recorder *recorder = (Recorder *)GET(RECORDER);
    Log *log = recorder_log(recorder);
    if (!log || guard_enter() < 0) {
        Py_XDECREF(log);
        return NULL;
    }
    uint64_t token = ++recorder->next_token;
    slot_put(self->slots[IS_PRESENTING], Py_NewRef(Py_True));
    log_open(log, token, (int32_t)NUMBER(OWN_SITE), NULL, Py_MAX(since_ns, log_latest_ns(log)));
    closer_sift(GET(CLOSER), log);
    int32_t site = draw(self, recorder, log, since_ns);
    if (site == NO_SITE) slot_put(self->slots[IS_OPEN], Py_NewRef(Py_False));
    int may_swap = guard_leave(GET(BOUNDARY)) == 0;
    int64_t now_ns = close_span(recorder, log, token);
    PyObject *result = NULL;
    if (may_swap) {
        log_open(log, token, site, NULL, now_ns);
        result = PyObject_Vectorcall(swap, args, count, NULL);
        now_ns = close_span(recorder, log, token);
    }
    Py_DECREF(log);
    slot_put(self->slots[IS_PRESENTING], Py_NewRef(Py_False));
    if (take_last_step(self, FINISH) < 0 || end_frame(self, recorder, now_ns) < 0) Py_CLEAR(result);
    return result;
}

static PyObject *Presenter_serves(Presenter *self, PyObject *window)
{
    return PyBool_FromLong(window == GET(WINDOW) && presenter_serves(self));
}

static PyObject *Presenter_present(Presenter *self, PyObject *const *args, Py_ssize_t count)
{
    if (count != 2) return PyErr_Format(PyExc_TypeError, "present() takes a function and a time");
    int64_t since_ns = PyLong_AsLongLong(args[1]);
    return PyErr_Occurred() ? NULL : presenter_present(self, args[0], NULL, 0, since_ns);
}

static PyObject *Presenter_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *routine;
    if (!PyArg_ParseTuple(args, "O:Presenter", &routine)) return NULL;
    Presenter *self = (Presenter *)type->tp_alloc(type, 0);
    if (self && slots_bind(self->slots, PATHS, PRESENTER_SLOT_COUNT, routine) == 0 &&
        !(Py_IS_TYPE(GET(RECORDER), &RecorderType) && Py_IS_TYPE(GET(CLOSER), &CloserType) &&
          PyObject_TypeCheck(GET(BOUNDARY), &GuardType) && PyDict_Check(GET(LIMITS))))
        PyErr_SetString(PyExc_TypeError, "expected a profiler with the C recorder");
    if (PyErr_Occurred()) Py_CLEAR(self);
    return (PyObject *)self;
}

static int Presenter_traverse(Presenter *self, visitproc visit, void *arg)
{
    Py_VISIT(self->last_argument);
    Py_VISIT(self->last_window);
    return slots_traverse(self->slots, PRESENTER_SLOT_COUNT, visit, arg);
}

static void Presenter_dealloc(Presenter *self)
{
    PyObject_GC_UnTrack(self);
    slots_release(self->slots, PRESENTER_SLOT_COUNT);
    Py_XDECREF(self->last_argument);
    Py_XDECREF(self->last_window);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Presenter_methods[] = {
    {"serves", METHOD(Presenter_serves), METH_O, NULL},
    {"present", METHOD(Presenter_present), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject PresenterType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Presenter",
    .tp_basicsize = sizeof(Presenter),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = Presenter_new,
    .tp_traverse = (traverseproc)Presenter_traverse,
    .tp_dealloc = (destructor)Presenter_dealloc,
    .tp_methods = Presenter_methods,
};

/* Opens and closes automatic spans, and mutes the sites that are not worth their cost. */
#include "tracer.h"

/* A span costs about 0.15 us. A site is muted when this many calls come within both limits, */
#define TRIAL_CALLS 200
#define TRIAL_FRAMES 20
#define TRIAL_NS 200000000
/* and their mean is below this. */
#define TINY_NS 15000
#define MAX_TANGLES 3
#define MIN_DEBT_NS 20000 /* less than this is not worth a span */

Tracer *active_tracer;
Py_ssize_t code_slot = -1;

/* Calls Python, unseen by ourselves and by other tools. Returns its answer, or -1 on error. */
long tracer_ask(PyObject *question, PyObject *first, PyObject *second, PyObject *third)
{
    PyThreadState *thread = PyThreadState_Get();
    PyThreadState_EnterTracing(thread);
    PyObject *answer = PyObject_CallFunctionObjArgs(question, first, second, third, NULL);
    PyThreadState_LeaveTracing(thread);
    long value = answer ? PyLong_AsLong(answer) : -1;
    Py_XDECREF(answer);
    if (value < 0 || value >= MAX_SITES) {
        if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "the tracer got a bad answer");
        return -1;
    }
    return value;
}

static void free_function(void *function)
{
    if (function) forget_callees(function);
    PyMem_Free(function);
}

/* Returns the record of code that this tracer has not seen before. */
Function *tracer_meet(Tracer *tracer, PyObject *code, PyObject *globals)
{
    Function *function = code_extra((PyCodeObject *)code, code_slot);
    if (!function) {
        if (!(function = PyMem_Calloc(1, sizeof(Function)))) return (Function *)PyErr_NoMemory();
        if (PyUnstable_Code_SetExtra(code, code_slot, function) < 0) {
            PyMem_Free(function);
            return NULL;
        }
    }
    long role = tracer_ask(tracer->role_of, code, globals ? globals : Py_None, NULL);
    if (role < 0) return NULL;
    if (function->generation == tracer->generation) return function; /* another thread was quicker */
    forget_callees(function);
    *function = (Function){.generation = tracer->generation, .site = NO_SITE, .role = (uint8_t)role};
#if !HAS_MONITORING
    function->calls = -1;
#endif
    return function;
}

/* A library's function may be left with NO_SITE. */
int tracer_find_site(Tracer *tracer, Function *function, PyObject *code)
{
    if (function->site != NO_SITE || function->is_no_phase) return 0;
    long site = tracer_ask(tracer->site_of, code, function->role == GAME ? Py_True : Py_False, NULL);
    if (site < 0) return -1;
    if (site || function->role == GAME) function->site = (int32_t)site;
    else function->is_no_phase = 1;
    return 0;
}

static int is_call_of(uint64_t token, uint64_t frame)
{
    return token - frame == NATIVE_CALL || token - frame == PYTHON_CALL;
}

/* A call whose arguments do not fit has no end. Its span is dropped once its caller goes on. */
static void drop_failed_call(Log *log, uint64_t frame)
{
    if (log->open_count && is_call_of(log->open[log->open_count - 1].token, frame))
        log_discard(log, log->open[log->open_count - 1].token);
}

/* Returns 1 if the span is open, 0 if there was no room, and -1 on error. */
int tracer_open(Tracer *tracer, uint64_t token, int32_t site)
{
    Recorder *recorder = tracer->recorder;
    Log *log = recorder_known_log(recorder);
    if (!log) {
        PyThreadState_EnterTracing(PyThreadState_Get());
        log = recorder_log(recorder);
        PyThreadState_LeaveTracing(PyThreadState_Get());
        if (!log) return -1;
        Py_DECREF(log); /* the thread keeps it */
    }
    tracer->noise++;
    if (log->drawing.is_in_own_span) return 0;
    uint64_t call = token & (NATIVE_CALL | PYTHON_CALL);
    if (call) drop_failed_call(log, token - call);
    int64_t now_ns = recorder_now(recorder);
    if (tracer->debt_ns > MIN_DEBT_NS) tracer_book_debt(tracer, log, now_ns);
    return log_open(log, token, site, NULL, now_ns);
}

/* Leaves a site's number or a code object for tracer.py to find at the end of the frame. It takes
 * the reference. An exception may be on its way through. */
void tracer_tell(Tracer *tracer, PyObject *news)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    if (news) PyList_Append(tracer->news, news);
    Py_XDECREF(news);
    PyErr_Restore(type, value, traceback);
}

void tracer_mute(Tracer *tracer, int32_t site, uint8_t reason)
{
    if (tracer->states[site] != ON_TRIAL) return;
    PyByteArray_AS_STRING(tracer->states_object)[site] = (char)reason;
    tracer_tell(tracer, PyLong_FromLong(site));
}

static void judge(Tracer *tracer, int32_t site, int64_t start_ns, int64_t end_ns, int is_tangled)
{
    Trial *trial = &tracer->trials[site];
    /* Such as a helper that calls begin(): its bars would crowd the lanes. */
    if (is_tangled && ++trial->tangles >= MAX_TANGLES) {
        trial->tangles = 0;
        tracer_mute(tracer, site, TANGLED);
    }
    if (!trial->calls++) {
        trial->since_ns = start_ns;
        trial->since_frame = tracer->frame_number;
        trial->total_ns = trial->last_ns = 0;
    }
    /* A recursive call is judged without the one inside it. */
    trial->total_ns += end_ns - start_ns - (start_ns <= trial->last_start_ns ? trial->last_ns : 0);
    trial->last_start_ns = start_ns;
    trial->last_ns = end_ns - start_ns;
    if (trial->calls < TRIAL_CALLS) return;
    trial->calls = 0;
    if (!is_muted(tracer, site)) trial->mean_ns = (uint32_t)Py_MIN(trial->total_ns / TRIAL_CALLS, INT32_MAX);
    if (trial->mean_ns < TINY_NS && end_ns - trial->since_ns < TRIAL_NS &&
        tracer->frame_number - trial->since_frame < TRIAL_FRAMES)
        tracer_mute(tracer, site, TINY);
}

/* Returns whether there was such a span. An exception may be on its way through. */
int tracer_close(Tracer *tracer, uint64_t token)
{
    Recorder *recorder = tracer->recorder;
    int64_t now_ns = recorder_now(recorder);
    Log *log = recorder_known_log(recorder);
    int index = log ? log_find(log, token) : -1;
    if (index < 0) return 0;
    if (index != log->open_count - 1) drop_failed_call(log, token);
    if (tracer->debt_ns > MIN_DEBT_NS) tracer_book_debt(tracer, log, now_ns);
    OpenSpan entry = log->open[index];
    judge(tracer, entry.site, entry.start_ns, now_ns, log_close(log, index, now_ns));
    return 1;
}

PyObject *Tracer_set_role(Tracer *self, PyObject *args)
{
    PyObject *code;
    unsigned char role;
    if (!PyArg_ParseTuple(args, "O!b", &PyCode_Type, &code, &role)) return NULL;
    Function *function = known_function(self, code);
    if (function) function->role = role;
    Py_RETURN_NONE;
}

static PyObject *Tracer_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    static uint32_t generations;
    PyObject *recorder, *role_of, *site_of, *site_of_call, *listen_to, *disable;
    if (!PyArg_ParseTuple(args, "O!OOOOO:Tracer", &RecorderType, &recorder, &role_of, &site_of,
                          &site_of_call, &listen_to, &disable))
        return NULL;
    if (code_slot < 0 && (code_slot = PyUnstable_Eval_RequestCodeExtraIndex(free_function)) < 0)
        return PyErr_Format(PyExc_RuntimeError, "other tools have taken every slot of code objects");
    Tracer *self = (Tracer *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    self->role_of = Py_NewRef(role_of);
    self->site_of = Py_NewRef(site_of);
    self->site_of_call = Py_NewRef(site_of_call);
    self->listen_to = Py_NewRef(listen_to);
    self->disable = Py_NewRef(disable);
    self->generation = ++generations;
    self->epoch = 1;
    self->news = PyList_New(0);
    self->trials = PyMem_Calloc(MAX_SITES, sizeof(Trial));
    self->states_object = PyByteArray_FromStringAndSize(NULL, MAX_SITES);
    if (!self->news || !self->trials || !self->states_object) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    self->states = memset(PyByteArray_AS_STRING(self->states_object), ON_TRIAL, MAX_SITES);
    return (PyObject *)self;
}

static int Tracer_traverse(Tracer *self, visitproc visit, void *arg)
{
    Py_VISIT(self->recorder);
    Py_VISIT(self->role_of);
    Py_VISIT(self->site_of);
    Py_VISIT(self->site_of_call);
    Py_VISIT(self->listen_to);
    return 0;
}

static void Tracer_dealloc(Tracer *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->recorder);
    Py_XDECREF(self->role_of);
    Py_XDECREF(self->site_of);
    Py_XDECREF(self->site_of_call);
    Py_XDECREF(self->listen_to);
    Py_XDECREF(self->disable);
    Py_XDECREF(self->news);
    Py_XDECREF(self->run);
    Py_XDECREF(self->states_object);
    PyMem_Free(self->trials);
    Py_TYPE(self)->tp_free(self);
}

static PyMemberDef Tracer_members[] = {
    {"states", T_OBJECT, offsetof(Tracer, states_object), READONLY, "Never resize it."},
    {"news", T_OBJECT, offsetof(Tracer, news), READONLY, NULL},
    {"frame_number", T_ULONGLONG, offsetof(Tracer, frame_number), 0, NULL},
    {"too_deep", T_ULONGLONG, offsetof(Tracer, too_deep), 0, NULL},
    {"epoch", T_UINT, offsetof(Tracer, epoch), 0, NULL},
    {"counting_site", T_INT, offsetof(Tracer, counting_site), 0, NULL},
    {"event_ns", T_LONGLONG, offsetof(Tracer, event_ns), 0, NULL},
    {"events_left", T_LONGLONG, offsetof(Tracer, events_left), 0, NULL},
    {"debt_ns", T_LONGLONG, offsetof(Tracer, debt_ns), 0, NULL},
    {"run", T_OBJECT, offsetof(Tracer, run), 0, NULL},
    {"run_until", T_ULONGLONG, offsetof(Tracer, run_until), 0, NULL},
    {"run_allowance", T_LONGLONG, offsetof(Tracer, run_allowance), 0, NULL},
    {"run_events", T_LONGLONG, offsetof(Tracer, run_events), 0, NULL},
    {"muted_calls", T_ULONGLONG, offsetof(Tracer, muted_calls), 0, NULL},
    {"may_unhook", T_BOOL, offsetof(Tracer, may_unhook), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject TracerType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Tracer",
    .tp_basicsize = sizeof(Tracer),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = Tracer_new,
    .tp_traverse = (traverseproc)Tracer_traverse,
    .tp_dealloc = (destructor)Tracer_dealloc,
    .tp_methods = tracer_methods,
    .tp_members = Tracer_members,
};

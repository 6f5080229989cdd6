/* Opens and closes automatic spans, and mutes the functions that are not worth their cost. */
#include "tracer.h"

/* A span costs about 0.15 us. A site is muted when this many calls come within both limits, */
#define TRIAL_CALLS 200
#define TRIAL_FRAMES 20
#define TRIAL_NS 200000000
/* and their mean is below this. */
#define TINY_NS 15000
#define MAX_TANGLES 3

Tracer *active_tracer;
Py_ssize_t code_slot = -1;

/* Calls tracer.py, unseen by ourselves and by other tools. Returns its answer, or -1 on error. */
static long ask(PyObject *question, PyObject *first, PyObject *second)
{
    PyThreadState *thread = PyThreadState_Get();
    PyThreadState_EnterTracing(thread);
    PyObject *answer = PyObject_CallFunctionObjArgs(question, first, second, NULL);
    PyThreadState_LeaveTracing(thread);
    long value = answer ? PyLong_AsLong(answer) : -1;
    Py_XDECREF(answer);
    if (value < 0 || value >= MAX_SITES) {
        if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "the tracer got a bad answer");
        return -1;
    }
    return value;
}

Function *tracer_function(Tracer *tracer, PyObject *code, PyObject *globals)
{
    void *extra;
    if (PyUnstable_Code_GetExtra(code, code_slot, &extra) < 0) return NULL;
    Function *function = extra;
    if (function && function->generation == tracer->generation) return function;
    if (!function) {
        if (!(function = PyMem_Calloc(1, sizeof(Function)))) return (Function *)PyErr_NoMemory();
        if (PyUnstable_Code_SetExtra(code, code_slot, function) < 0) {
            PyMem_Free(function);
            return NULL;
        }
    }
    long role = ask(tracer->role_of, code, globals ? globals : Py_None);
    if (role < 0) return NULL;
    if (function->generation != tracer->generation) /* another thread may have been quicker */
        *function = (Function){tracer->generation, NO_SITE, (uint8_t)role, 0, 0, 0, 0, 0, 0};
    return function;
}

int tracer_find_site(Tracer *tracer, Function *function, PyObject *code)
{
    if (function->site != NO_SITE) return 0;
    long site = ask(tracer->site_of, code, function->role == GAME ? Py_True : Py_False);
    if (site < 0) return -1;
    function->site = (int32_t)site;
    return 0;
}

/* A C function has no line of its own, so each line that calls it is a site. Gives NO_SITE for
 * one that gets no spans. */
int tracer_builtin_site(Tracer *tracer, const PyMethodDef *definition, PyObject *callable,
                        int32_t *site)
{
    Builtin *known = &tracer->builtins[(uintptr_t)definition / 32 & (BUILTIN_CACHE_SIZE - 1)];
    if (known->definition != definition || known->c_name != definition->ml_name) {
        PyObject *found = PyObject_CallOneArg(tracer->name_of, callable);
        if (!found) return -1;
        Py_XSETREF(known->name, found);
        known->definition = definition;
        known->c_name = definition->ml_name;
    }
    *site = NO_SITE;
    if (known->name == Py_None) return 0;
    PyObject *name = Py_NewRef(known->name);
    int32_t found = recorder_site(tracer->recorder, name, KIND_LIBRARY);
    Py_DECREF(name);
    if (found == NO_SITE) return -1;
    if (found < MAX_SITES && !is_muted(tracer, found)) *site = found;
    return 0;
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
    if (log->drawing.is_in_own_span) return 0;
    return log_open(log, token, site, NULL, recorder_now(recorder));
}

void tracer_mute(Tracer *tracer, int32_t site, uint8_t reason)
{
    if (tracer->states[site] == ON_TRIAL)
        PyByteArray_AS_STRING(tracer->states_object)[site] = (char)reason;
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
        trial->total_ns = 0;
    }
    trial->total_ns += end_ns - start_ns;
    if (trial->calls < TRIAL_CALLS) return;
    trial->calls = 0;
    if (trial->total_ns < (int64_t)TINY_NS * TRIAL_CALLS && end_ns - trial->since_ns < TRIAL_NS &&
        tracer->frame_number - trial->since_frame < TRIAL_FRAMES)
        tracer_mute(tracer, site, TINY);
}

/* Returns whether there was such a span. An exception may be on its way through. */
int tracer_close(Tracer *tracer, uint64_t token)
{
    Recorder *recorder = tracer->recorder;
    int64_t now_ns = recorder_now(recorder);
    Log *log = recorder_known_log(recorder);
    if (!log) return 0;
    int index = log_find(log, token);
    if (index >= 0) {
        OpenSpan entry = log->open[index];
        judge(tracer, entry.site, entry.start_ns, now_ns, log_close(log, index, now_ns));
    }
    return index >= 0;
}

/* Counts an event that costs time and gives no span. Returns how many this frame has had. */
uint32_t tracer_chore(Tracer *tracer, Function *function)
{
    if (function->chores_frame != tracer->frame_number) {
        function->chores_frame = tracer->frame_number;
        function->chores = 0;
    }
    return ++function->chores;
}

static PyObject *Tracer_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    static uint32_t generations;
    PyObject *recorder, *role_of, *site_of, *name_of, *disable;
    if (!PyArg_ParseTuple(args, "O!OOOO:Tracer", &RecorderType, &recorder, &role_of, &site_of,
                          &name_of, &disable))
        return NULL;
    if (code_slot < 0 && (code_slot = PyUnstable_Eval_RequestCodeExtraIndex(PyMem_Free)) < 0)
        return PyErr_Format(PyExc_RuntimeError, "other tools have taken every slot of code objects");
    Tracer *self = (Tracer *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    self->role_of = Py_NewRef(role_of);
    self->site_of = Py_NewRef(site_of);
    self->name_of = Py_NewRef(name_of);
    self->disable = Py_NewRef(disable);
    self->generation = ++generations;
    self->trials = PyMem_Calloc(MAX_SITES, sizeof(Trial));
    self->states_object = PyByteArray_FromStringAndSize(NULL, MAX_SITES);
    if (!self->trials || !self->states_object) {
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
    Py_VISIT(self->name_of);
    return 0;
}

static void Tracer_dealloc(Tracer *self)
{
    PyObject_GC_UnTrack(self);
    for (int slot = 0; slot < BUILTIN_CACHE_SIZE; slot++) Py_XDECREF(self->builtins[slot].name);
    Py_XDECREF(self->recorder);
    Py_XDECREF(self->role_of);
    Py_XDECREF(self->site_of);
    Py_XDECREF(self->name_of);
    Py_XDECREF(self->disable);
    Py_XDECREF(self->states_object);
    PyMem_Free(self->trials);
    Py_TYPE(self)->tp_free(self);
}

static PyMemberDef Tracer_members[] = {
    {"states", T_OBJECT, offsetof(Tracer, states_object), READONLY, "Never resize it."},
    {"frame_number", T_ULONGLONG, offsetof(Tracer, frame_number), 0, NULL},
    {"too_deep", T_ULONGLONG, offsetof(Tracer, too_deep), 0, NULL},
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

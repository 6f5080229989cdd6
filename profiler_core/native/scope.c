/* The context manager that scope() returns. One may be kept, re-entered and shared. */
#include "native.h"

typedef struct {
    PyObject_HEAD
    Recorder *recorder;
    PyObject *name; /* only if made while disabled: the site is then found at entry */
    Log *log;       /* of the latest entry: a generator may be finished by another thread */
    uint64_t token;
    int32_t site;
    int entered, skipped; /* entries that are in a log, and that are not */
} Scope;

PyObject *scope_new(Recorder *recorder, int32_t site, PyObject *name)
{
    Scope *self = PyObject_New(Scope, &ScopeType);
    if (!self) return NULL;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    self->name = Py_XNewRef(name);
    self->log = NULL;
    self->token = ++recorder->next_token;
    self->site = site;
    self->entered = self->skipped = 0;
    return (PyObject *)self;
}

static PyObject *Scope_enter(Scope *self, PyObject *Py_UNUSED(ignored))
{
    Recorder *recorder = self->recorder;
    int enabled = recorder->enabled;
    if (!enabled && !self->entered) {
        self->skipped++;
        Py_RETURN_NONE;
    }
    if (self->site == NO_SITE &&
        (self->site = recorder_site(recorder, self->name, KIND_SCOPE)) == NO_SITE)
        return NULL;
    Log *log = recorder_log(recorder);
    if (!log) return NULL;
    if (log_open(log, self->token, enabled ? self->site : NO_SITE, NULL, recorder_now(recorder)))
        self->entered++;
    else
        self->skipped++;
    Py_XSETREF(self->log, log);
    Py_RETURN_NONE;
}

static int close_in(Scope *self, Log *log, int64_t now_ns)
{
    int index = log_find(log, self->token);
    if (index < 0) return 0;
    log_close(log, index, now_ns);
    self->entered--;
    return 1;
}

static PyObject *Scope_exit(Scope *self, PyObject *const *Py_UNUSED(args),
                            Py_ssize_t Py_UNUSED(count))
{
    if (self->entered) {
        int64_t now_ns = recorder_now(self->recorder);
        if (self->entered == 1 && !self->skipped && close_in(self, self->log, now_ns))
            Py_RETURN_NONE;
        Log *log = recorder_log(self->recorder);
        if (!log) return NULL;
        int closed = close_in(self, log, now_ns);
        Py_DECREF(log);
        if (closed) Py_RETURN_NONE;
    }
    if (self->skipped) self->skipped--;
    Py_RETURN_NONE;
}

static void Scope_dealloc(Scope *self)
{
    while (self->entered--) { /* no exit can come now */
        if (log_discard(self->log, self->token)) self->log->dropped++;
    }
    Py_XDECREF(self->log);
    Py_XDECREF(self->name);
    Py_DECREF(self->recorder);
    PyObject_Free(self);
}

static PyMethodDef Scope_methods[] = {
    {"__enter__", METHOD(Scope_enter), METH_NOARGS, NULL},
    {"__exit__", METHOD(Scope_exit), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject ScopeType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Scope",
    .tp_basicsize = sizeof(Scope),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)Scope_dealloc,
    .tp_methods = Scope_methods,
};

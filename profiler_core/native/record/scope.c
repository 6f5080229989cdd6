/* The context manager that scope() returns. One may be kept, re-entered and shared. */
#include "native.h"

typedef struct {
    PyObject_HEAD
    Recorder *recorder;
    PyObject *name; /* only if made while disabled: the site is then found at entry */
    Log *log;       /* of the latest entry: a generator may be finished by another thread */
    PyObject *encoder;
    uint64_t token;
    int32_t site, gpu_site;
    int entered, skipped; /* entries that are in a log, and that are not */
} Scope;

static Scope *spare; /* the allocator would be a tenth of a scope's cost */

PyObject *scope_new(Recorder *recorder, int32_t site, PyObject *name)
{
    Scope *self = spare ? (Scope *)PyObject_Init((PyObject *)spare, &ScopeType)
                        : PyObject_New(Scope, &ScopeType);
    spare = NULL;
    if (!self) return NULL;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    self->name = Py_XNewRef(name);
    self->log = NULL;
    self->encoder = NULL;
    self->gpu_site = NO_SITE;
    self->token = ++recorder->next_token;
    self->site = site;
    self->entered = self->skipped = 0;
    return (PyObject *)self;
}

PyObject *scope_on_gpu(PyObject *scope, int32_t gpu_site, PyObject *encoder)
{
    if (!scope) return NULL;
    ((Scope *)scope)->gpu_site = gpu_site;
    ((Scope *)scope)->encoder = Py_XNewRef(encoder);
    return scope;
}

static void notify(Scope *self, int is_begin)
{
    recorder_notify(self->recorder, self->gpu_site == NO_SITE ? self->site : self->gpu_site, is_begin);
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
    if (recorder->listener && enabled) notify(self, 1);
    int status = 0;
    int64_t now_ns = recorder_now(recorder);
    if (log_open(log, self->token, enabled ? self->site : NO_SITE, NULL, now_ns)) {
        self->entered++;
        if (self->gpu_site != NO_SITE && enabled)
            status = queue_begin(recorder, log, self->token, self->gpu_site, self->encoder, now_ns);
        if (status < 0 && log_discard(log, self->token)) self->entered--;
    } else {
        self->skipped++;
    }
    Py_XSETREF(self->log, log);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

/* Returns whether `log` had an entry of this scope, or -1 on error. */
static int close_in(Scope *self, Log *log, int64_t now_ns)
{
    int index = log_find(log, self->token), status = 0;
    if (index < 0) return 0;
    PyObject *queue = log->open[index].queue;
    int is_recorded = log->open[index].site != NO_SITE;
    Py_INCREF(log);
    if (queue) {
        log->open[index].queue = NULL;
        status = queue_end(self->recorder, log, queue, self->token, log->open[index].tags, &now_ns);
        Py_DECREF(queue);
        index = log_find(log, self->token);
    }
    if (index >= 0) log_close(log, index, now_ns);
    Py_DECREF(log);
    self->entered--;
    if (self->recorder->listener && is_recorded) notify(self, 0);
    return status < 0 ? -1 : 1;
}

static PyObject *Scope_exit(Scope *self, PyObject *const *Py_UNUSED(args),
                            Py_ssize_t Py_UNUSED(count))
{
    if (self->entered) {
        int64_t now_ns = recorder_now(self->recorder);
        int closed = self->entered == 1 && !self->skipped ? close_in(self, self->log, now_ns) : 0;
        if (!closed) {
            Log *log = recorder_log(self->recorder);
            closed = log ? close_in(self, log, now_ns) : -1;
            Py_XDECREF(log);
        }
        if (closed) return closed < 0 ? NULL : Py_NewRef(Py_None);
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
    Py_XDECREF(self->encoder);
    Py_DECREF(self->recorder);
    if (spare) PyObject_Free(self);
    else spare = self;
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

/* Before Python 3.14, `with` allocates a bound method for __enter__ and one for __exit__, which
 * is a quarter of a scope's cost. These stand in for both the descriptor and what it binds. */
typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *owner; /* a Scope once bound, and before that the ordinary descriptor */
} Binding;

static Binding *spare_bindings[2];
static int spare_count;

static PyObject *call_enter(PyObject *self, PyObject *const *Py_UNUSED(args),
                            size_t Py_UNUSED(count), PyObject *Py_UNUSED(keywords))
{
    return Scope_enter((Scope *)((Binding *)self)->owner, NULL);
}

static PyObject *call_exit(PyObject *self, PyObject *const *Py_UNUSED(args), size_t Py_UNUSED(count),
                           PyObject *Py_UNUSED(keywords))
{
    return Scope_exit((Scope *)((Binding *)self)->owner, NULL, 0);
}

static PyObject *binding_new(PyTypeObject *type, vectorcallfunc call, PyObject *owner)
{
    Binding *self = spare_count ? (Binding *)PyObject_Init((PyObject *)spare_bindings[--spare_count], type)
                                : PyObject_New(Binding, type);
    if (!self) return NULL;
    self->vectorcall = call;
    self->owner = Py_NewRef(owner);
    return (PyObject *)self;
}

static void Binding_dealloc(Binding *self)
{
    PyObject *owner = self->owner;
    if (spare_count < 2) spare_bindings[spare_count++] = self;
    else PyObject_Free(self);
    Py_DECREF(owner);
}

static PyTypeObject BindingType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.ScopeMethod",
    .tp_basicsize = sizeof(Binding),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Binding, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_dealloc = (destructor)Binding_dealloc,
};

static PyObject *Binder_get(Binding *self, PyObject *instance, PyObject *Py_UNUSED(type))
{
    if (!instance || !Py_IS_TYPE(instance, &ScopeType)) return Py_NewRef(self->owner);
    return binding_new(&BindingType, self->vectorcall, instance);
}

static PyTypeObject BinderType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.ScopeDescriptor",
    .tp_basicsize = sizeof(Binding),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_descr_get = (descrgetfunc)Binder_get,
    .tp_dealloc = (destructor)Binding_dealloc,
};

static int replace_method(const char *name, vectorcallfunc call)
{
    PyObject *ordinary = PyDict_GetItemString(ScopeType.tp_dict, name);
    if (!ordinary || Py_IS_TYPE(ordinary, &BinderType)) return 0; /* imported a second time */
    PyObject *binder = binding_new(&BinderType, call, ordinary);
    int status = binder ? PyDict_SetItemString(ScopeType.tp_dict, name, binder) : -1;
    Py_XDECREF(binder);
    PyType_Modified(&ScopeType);
    return status;
}

/* Puts the bindings in ScopeType, which must be ready. Returns -1 on error. */
int scope_bind_cheaply(void)
{
    if (!WITH_BINDS_METHODS) return 0;
    if (PyType_Ready(&BindingType) < 0 || PyType_Ready(&BinderType) < 0) return -1;
    return replace_method("__enter__", call_enter) < 0 ? -1 : replace_method("__exit__", call_exit);
}

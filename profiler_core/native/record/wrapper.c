/* A callable that times another, and adds no frame to the game's tracebacks. */
#include "native.h"

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    Recorder *recorder;
    PyObject *function, *dict, *weak_references;
    PyObject *name; /* if set, the site is the caller's line */
    int32_t site;
    int kind;
} Wrapper;

/* For importlib's _find_and_load(), whose first argument is the module's name. */
static int32_t import_site(Wrapper *self, PyObject *module)
{
    PyObject *name = PyUnicode_FromFormat("%U %S", self->name, module);
    int32_t site = name ? recorder_site(self->recorder, name, self->kind) : NO_SITE;
    Py_XDECREF(name);
    return site;
}

static PyObject *Wrapper_call(PyObject *callable, PyObject *const *args, size_t count,
                              PyObject *keywords)
{
    Wrapper *self = (Wrapper *)callable;
    Recorder *recorder = self->recorder;
    if (!recorder->enabled) return PyObject_Vectorcall(self->function, args, count, keywords);
    int32_t site = self->site;
    if (self->kind == KIND_IMPORT && PyVectorcall_NARGS(count)) site = import_site(self, args[0]);
    else if (self->name) site = recorder_site(recorder, self->name, self->kind);
    Log *log = site == NO_SITE ? NULL : recorder_log(recorder);
    if (!log) return NULL;
    if (self->kind == KIND_WAIT && run_end(recorder, log) < 0) { /* or the sleep would be in it */
        Py_DECREF(log);
        return NULL;
    }
    if (recorder->listener) recorder_notify(recorder, site, 1);
    uint64_t token = ++recorder->next_token;
    log_open(log, token, site, NULL, recorder_now(recorder));
    PyObject *result = PyObject_Vectorcall(self->function, args, count, keywords);
    int64_t now_ns = recorder_now(recorder);
    int index = log_find(log, token);
    if (index >= 0) log_close(log, index, now_ns);
    Py_DECREF(log);
    if (recorder->listener) recorder_notify(recorder, site, 0);
    return result;
}

PyObject *wrapper_new(Recorder *recorder, PyObject *function, int32_t site, PyObject *name,
                      int kind, int binds)
{
    Wrapper *self =
        (Wrapper *)PyType_GenericAlloc(binds ? &MethodWrapperType : &BuiltinWrapperType, 0);
    if (!self) return NULL;
    self->vectorcall = Wrapper_call;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    self->function = Py_NewRef(function);
    self->name = Py_XNewRef(name);
    self->site = site;
    self->kind = kind;
    return (PyObject *)self;
}

static PyObject *Wrapper_bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner))
{
    if (!instance || instance == Py_None) return Py_NewRef(self);
    return PyMethod_New(self, instance);
}

/* Libraries read __code__ and __defaults__ of their callbacks. */
static PyObject *Wrapper_getattro(Wrapper *self, PyObject *name)
{
    PyObject *value = PyObject_GenericGetAttr((PyObject *)self, name);
    if (value || !PyErr_ExceptionMatches(PyExc_AttributeError)) return value;
    PyErr_Clear();
    return PyObject_GetAttr(self->function, name);
}

/* Pickled by name, like a function, so that multiprocessing can send it. */
static PyObject *Wrapper_reduce(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    return PyObject_GetAttrString(self, "__qualname__");
}

static PyObject *Wrapper_repr(Wrapper *self) { return PyObject_Repr(self->function); }

static int Wrapper_traverse(Wrapper *self, visitproc visit, void *arg)
{
    Py_VISIT(self->recorder);
    Py_VISIT(self->function);
    Py_VISIT(self->dict);
    return 0;
}

static void Wrapper_dealloc(Wrapper *self)
{
    PyObject_GC_UnTrack(self);
    if (self->weak_references) PyObject_ClearWeakRefs((PyObject *)self);
    Py_XDECREF(self->recorder);
    Py_XDECREF(self->function);
    Py_XDECREF(self->dict);
    Py_XDECREF(self->name);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Wrapper_methods[] = {
    {"__reduce__", Wrapper_reduce, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyGetSetDef Wrapper_getset[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

#define WRAPPER_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL)
#define WRAPPER_SLOTS                                        \
    .tp_basicsize = sizeof(Wrapper),                         \
    .tp_vectorcall_offset = offsetof(Wrapper, vectorcall),   \
    .tp_dictoffset = offsetof(Wrapper, dict),                \
    .tp_weaklistoffset = offsetof(Wrapper, weak_references), \
    .tp_call = PyVectorcall_Call,                            \
    .tp_getattro = (getattrofunc)Wrapper_getattro,           \
    .tp_repr = (reprfunc)Wrapper_repr,                       \
    .tp_traverse = (traverseproc)Wrapper_traverse,           \
    .tp_dealloc = (destructor)Wrapper_dealloc,               \
    .tp_methods = Wrapper_methods,                           \
    .tp_getset = Wrapper_getset

/* In a class a function becomes a method and a builtin does not. Each wrapper does the same. */
PyTypeObject MethodWrapperType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.TimedFunction",
    .tp_flags = WRAPPER_FLAGS | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_descr_get = Wrapper_bind,
    WRAPPER_SLOTS,
};

PyTypeObject BuiltinWrapperType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.TimedBuiltin",
    .tp_flags = WRAPPER_FLAGS,
    WRAPPER_SLOTS,
};

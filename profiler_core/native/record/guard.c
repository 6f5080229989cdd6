/* The base of Boundary. notices.py explains it, and has the same logic in Python. */
#include "native.h"

typedef struct {
    PyObject_HEAD
    PyObject *inside, *waiting; /* those of interrupts.py, which outlive every guard */
} Guard;

static PyObject *depth_name;

static int add_to_depth(Guard *self, long change)
{
    if (!self->inside) {
        PyErr_SetString(PyExc_TypeError, "the guard was not initialised");
        return -1;
    }
    PyObject *depth = PyObject_GetAttr(self->inside, depth_name);
    if (!depth) return -1;
    long before = PyLong_AsLong(depth);
    Py_SETREF(depth, PyErr_Occurred() ? NULL : PyLong_FromLong(before + change));
    int status = depth ? PyObject_SetAttr(self->inside, depth_name, depth) : -1;
    Py_XDECREF(depth);
    return status;
}

/* Returns the exception that is set, with its traceback, and clears it. */
PyObject *take_error(void)
{
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback) PyException_SetTraceback(error, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return error;
}

static PyObject *Guard_enter(Guard *self, PyObject *Py_UNUSED(ignored))
{
    return add_to_depth(self, 1) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *Guard_exit(Guard *self, PyObject *const *args, Py_ssize_t count)
{
    if (count != 3) return PyErr_Format(PyExc_TypeError, "__exit__() takes three arguments");
    if (args[1] != Py_None || (self->waiting && PyObject_Length(self->waiting)))
        return PyErr_Occurred() ? NULL : PyObject_CallMethod((PyObject *)self, "leave", "(O)", args[1]);
    return add_to_depth(self, -1) < 0 ? NULL : Py_NewRef(Py_False);
}

/* These two are a `with` block for C. `guard` is a Boundary. */
int guard_enter(PyObject *guard) { return add_to_depth((Guard *)guard, 1); }

/* Returns -1 if an exception goes on: the block's unless it was our fault, or one that was waiting. */
int guard_leave(PyObject *guard)
{
    PyObject *error = PyErr_Occurred() ? take_error() : Py_NewRef(Py_None);
    PyObject *args[] = {Py_None, error, Py_None}, *is_swallowed = Guard_exit((Guard *)guard, args, 3);
    if (is_swallowed == Py_False && error != Py_None) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(is_swallowed);
    Py_DECREF(error);
    return PyErr_Occurred() ? -1 : 0;
}

static int Guard_init(Guard *self, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *inside, *waiting;
    if (!PyArg_ParseTuple(args, "OO:Guard", &inside, &waiting)) return -1;
    if (!depth_name && !(depth_name = PyUnicode_InternFromString("depth"))) return -1;
    Py_XSETREF(self->inside, Py_NewRef(inside));
    Py_XSETREF(self->waiting, Py_NewRef(waiting));
    return 0;
}

static void Guard_dealloc(Guard *self)
{
    Py_XDECREF(self->inside);
    Py_XDECREF(self->waiting);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Guard_methods[] = {
    {"__enter__", METHOD(Guard_enter), METH_NOARGS, NULL},
    {"__exit__", METHOD(Guard_exit), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject GuardType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Guard",
    .tp_basicsize = sizeof(Guard),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_init = (initproc)Guard_init,
    .tp_dealloc = (destructor)Guard_dealloc,
    .tp_methods = Guard_methods,
};

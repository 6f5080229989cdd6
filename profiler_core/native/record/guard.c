/* The base of Boundary. notices.py explains it, and has the same logic in Python. */
#include "native.h"

typedef struct {
    PyObject_HEAD
    PyObject *waiting; /* that of interrupts.py, which outlives every guard */
} Guard;

static Py_tss_t depth_key = Py_tss_NEEDS_INIT; /* how many are open on a thread */

static intptr_t depth(void) { return PyThread_tss_is_created(&depth_key) ? (intptr_t)PyThread_tss_get(&depth_key) : 0; }

static int set_depth(intptr_t value)
{
    if (!PyThread_tss_create(&depth_key) && !PyThread_tss_set(&depth_key, (void *)value)) return 0;
    PyErr_NoMemory();
    return -1;
}

static PyObject *Inside_get(PyObject *Py_UNUSED(self), void *Py_UNUSED(closure)) { return PyLong_FromSsize_t(depth()); }

static int Inside_set(PyObject *Py_UNUSED(self), PyObject *value, void *Py_UNUSED(closure))
{
    Py_ssize_t number = value ? PyLong_AsSsize_t(value) : 0;
    return number == -1 && PyErr_Occurred() ? -1 : set_depth(number);
}

static PyGetSetDef Inside_getset[] = {{"depth", Inside_get, Inside_set, NULL, NULL}, {NULL, NULL, NULL, NULL, NULL}};

PyTypeObject InsideType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Inside",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = PyType_GenericNew,
    .tp_getset = Inside_getset,
};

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

static PyObject *Guard_enter(Guard *Py_UNUSED(self), PyObject *Py_UNUSED(ignored))
{
    return set_depth(depth() + 1) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *Guard_exit(Guard *self, PyObject *const *args, Py_ssize_t count)
{
    if (count != 3) return PyErr_Format(PyExc_TypeError, "__exit__() takes three arguments");
    if (args[1] != Py_None || (self->waiting && PyObject_Length(self->waiting)))
        return PyErr_Occurred() ? NULL : PyObject_CallMethod((PyObject *)self, "leave", "(O)", args[1]);
    return set_depth(depth() - 1) < 0 ? NULL : Py_NewRef(Py_False);
}

/* These two are a `with` block for C. `guard` is its Boundary. */
int guard_enter(void) { return set_depth(depth() + 1); }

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
    PyObject *waiting;
    if (!PyArg_ParseTuple(args, "O:Guard", &waiting)) return -1;
    Py_XSETREF(self->waiting, Py_NewRef(waiting));
    return 0;
}

static void Guard_dealloc(Guard *self)
{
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

/* Stands in front of a hook that mostly has nothing to do. While its gate is open, a call goes
 * straight to the library's function. */
#include "native.h"

static PyMemberDef Gate_members[] = {
    {"is_open", T_BOOL, offsetof(Gate, is_open), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject GateType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Gate",
    .tp_basicsize = sizeof(Gate),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = PyType_GenericNew,
    .tp_members = Gate_members,
};

static PyObject *Shortcut_call(PyObject *callable, PyObject *const *args, size_t count,
                               PyObject *keywords)
{
    Shortcut *self = (Shortcut *)callable;
    PyObject *callee = self->gate->is_open ? self->function : self->hook;
    /* As the interpreter calls such a built-in. It is asked each time: a probe may replace it. */
    if (!PyVectorcall_NARGS(count) && !keywords && PyCFunction_CheckExact(callee) &&
        PyCFunction_GET_FLAGS(callee) == METH_NOARGS)
        return PyCFunction_GET_FUNCTION(callee)(PyCFunction_GET_SELF(callee), NULL);
    return PyObject_Vectorcall(callee, args, count, keywords);
}

static PyObject *Shortcut_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *gate, *function, *hook;
    if (!PyArg_ParseTuple(args, "O!OO:Shortcut", &GateType, &gate, &function, &hook)) return NULL;
    Shortcut *self = (Shortcut *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->vectorcall = Shortcut_call;
    self->gate = (Gate *)Py_NewRef(gate);
    self->function = Py_NewRef(function);
    self->hook = Py_NewRef(hook);
    return (PyObject *)self;
}

/* In all else it is the hook. */
static PyObject *Shortcut_getattro(Shortcut *self, PyObject *name)
{
    return PyObject_GetAttr(self->hook, name);
}

static int Shortcut_setattro(Shortcut *self, PyObject *name, PyObject *value)
{
    return PyObject_SetAttr(self->hook, name, value);
}

static PyObject *Shortcut_repr(Shortcut *self) { return PyObject_Repr(self->function); }

static int Shortcut_traverse(Shortcut *self, visitproc visit, void *arg)
{
    Py_VISIT(self->function);
    Py_VISIT(self->hook);
    return 0;
}

static void Shortcut_dealloc(Shortcut *self)
{
    PyObject_GC_UnTrack(self);
    if (self->weak_references) PyObject_ClearWeakRefs((PyObject *)self);
    Py_XDECREF(self->gate);
    Py_XDECREF(self->function);
    Py_XDECREF(self->hook);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject ShortcutType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Shortcut",
    .tp_basicsize = sizeof(Shortcut),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Shortcut, vectorcall),
    .tp_weaklistoffset = offsetof(Shortcut, weak_references),
    .tp_call = PyVectorcall_Call,
    .tp_new = Shortcut_new,
    .tp_getattro = (getattrofunc)Shortcut_getattro,
    .tp_setattro = (setattrofunc)Shortcut_setattro,
    .tp_repr = (reprfunc)Shortcut_repr,
    .tp_traverse = (traverseproc)Shortcut_traverse,
    .tp_dealloc = (destructor)Shortcut_dealloc,
};

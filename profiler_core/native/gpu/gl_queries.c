/* Reads GL queries through a raw entry point. The GIL stays held: beside a busy thread,
 * getting it back would take 5 ms. */
#include "native.h"

#define GL_QUERY_RESULT 0x8866
#define GL_QUERY_RESULT_AVAILABLE 0x8867

typedef void(GL_CALL *GetQueryObject)(unsigned int query, unsigned int name, uint64_t *value);

typedef struct {
    PyObject_HEAD
    GetQueryObject get_query_object;
} GlQueries;

static int as_query(PyObject *object, unsigned int *query)
{
    unsigned long value = PyLong_AsUnsignedLong(object);
    *query = (unsigned int)value;
    return value != (unsigned long)-1 || !PyErr_Occurred();
}

static PyObject *GlQueries_read(GlQueries *self, PyObject *argument)
{
    PyObject *queries = PySequence_Tuple(argument);
    if (!queries) return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(queries);
    PyObject *results = PyList_New(count);
    /* Queries of one kind finish in order: once the last is available, no read below waits. */
    for (Py_ssize_t index = count - 1; results && index >= 0; index--) {
        unsigned int query;
        uint64_t available = 1, value = 0;
        if (!as_query(PyTuple_GET_ITEM(queries, index), &query)) {
            Py_CLEAR(results);
            break;
        }
        if (index == count - 1) {
            available = 0;
            self->get_query_object(query, GL_QUERY_RESULT_AVAILABLE, &available);
        }
        if (!available) {
            Py_SETREF(results, Py_NewRef(Py_None));
            break;
        }
        self->get_query_object(query, GL_QUERY_RESULT, &value);
        PyObject *result = PyLong_FromUnsignedLongLong(value);
        if (result) PyList_SET_ITEM(results, index, result);
        else Py_CLEAR(results);
    }
    Py_DECREF(queries);
    return results;
}

static PyObject *GlQueries_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    unsigned long long get_query_object;
    if (!PyArg_ParseTuple(args, "K:GlQueries", &get_query_object)) return NULL;
    if (!get_query_object) return PyErr_Format(PyExc_ValueError, "a GL entry point is null");
    GlQueries *self = (GlQueries *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->get_query_object = (GetQueryObject)(uintptr_t)get_query_object;
    return (PyObject *)self;
}

static PyMethodDef GlQueries_methods[] = {
    {"read", METHOD(GlQueries_read), METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject GlQueriesType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.GlQueries",
    .tp_basicsize = sizeof(GlQueries),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = GlQueries_new,
    .tp_methods = GlQueries_methods,
};

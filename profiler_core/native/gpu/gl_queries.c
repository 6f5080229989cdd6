/* Reads GL queries through a raw entry point. The GIL stays held: beside a busy thread,
 * getting it back would take 5 ms. */
#include "stamps.h"

#define GL_QUERY_RESULT 0x8866
#define GL_QUERY_RESULT_AVAILABLE 0x8867

typedef struct {
    PyObject_HEAD
    GetQueryObject get_query_object;
} GlQueries;

/* Fills `values` for a list of queries. Returns whether they have all finished, or -1 on error. */
int queries_read(GetQueryObject get_query_object, PyObject *queries, uint64_t *values)
{
    Py_ssize_t count = PyList_GET_SIZE(queries);
    for (Py_ssize_t index = count - 1; index >= 0; index--) {
        unsigned long query = PyLong_AsUnsignedLong(PyList_GET_ITEM(queries, index));
        if (query == (unsigned long)-1 && PyErr_Occurred()) return -1;
        /* Queries of one kind finish in order: once the last is available, no read waits. */
        if (index == count - 1) {
            uint64_t available = 0;
            get_query_object((unsigned int)query, GL_QUERY_RESULT_AVAILABLE, &available);
            if (!available) return 0;
        }
        values[index] = 0;
        get_query_object((unsigned int)query, GL_QUERY_RESULT, &values[index]);
    }
    return 1;
}

static PyObject *GlQueries_read(GlQueries *self, PyObject *argument)
{
    PyObject *results = PySequence_List(argument); /* each query gives way to its result */
    if (!results) return NULL;
    uint64_t *values = PyMem_New(uint64_t, PyList_GET_SIZE(results));
    int status = values ? queries_read(self->get_query_object, results, values) : (PyErr_NoMemory(), -1);
    for (Py_ssize_t index = 0; status > 0 && index < PyList_GET_SIZE(results); index++) {
        PyObject *result = PyLong_FromUnsignedLongLong(values[index]);
        if (!result || PyList_SetItem(results, index, result) < 0) status = -1;
    }
    PyMem_Free(values);
    if (status <= 0) Py_SETREF(results, status ? NULL : Py_NewRef(Py_None));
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

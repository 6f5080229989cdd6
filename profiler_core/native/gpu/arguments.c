/* Reads what a rule wants to know from the arguments of a call to a graphics library. */
#include "counted.h"

int argument_parse(PyObject *description, void *parsed)
{
    Argument *argument = parsed;
    argument->is_given = description != Py_None;
    return !argument->is_given ||
           PyArg_Parse(description, "(iUO!)", &argument->position, &argument->keyword, &PyTuple_Type,
                       &argument->attributes);
}

/* Returns -1 for all but a natural number that is plain to see, also inside an object of ctypes. */
int64_t plain_number(PyObject *value)
{
    if (!value || value == Py_None) return -1;
    if (PyLong_CheckExact(value)) {
        int overflow;
        int64_t plain = PyLong_AsLongLongAndOverflow(value, &overflow);
        return Py_MAX(plain, -1);
    }
    PyObject *number = PyIndex_Check(value) ? Py_NewRef(value) : PyObject_GetAttrString(value, "value");
    int64_t result = number ? PyLong_AsLongLong(number) : -1;
    Py_XDECREF(number);
    if (result == -1) PyErr_Clear();
    return Py_MAX(result, -1);
}

static PyObject *passed(const Argument *argument, const Call *call)
{
    if (argument->position >= 0 && argument->position < call->count) return call->values[argument->position];
    for (Py_ssize_t index = 0; call->keywords && index < PyTuple_GET_SIZE(call->keywords); index++) {
        if (!PyUnicode_Compare(PyTuple_GET_ITEM(call->keywords, index), argument->keyword))
            return call->values[call->count + index];
    }
    return NULL;
}

static int means_default(PyObject *value)
{
    if (!value || value == Py_None) return 1;
    int overflow;
    return PyLong_CheckExact(value) && PyLong_AsLongAndOverflow(value, &overflow) < 0;
}

/* As PyObject_GetAttr(), less its checks. A draw of moderngl's needs five of these. */
static PyObject *attribute_of(PyObject *object, PyObject *name)
{
    getattrofunc get = PyUnicode_CheckExact(name) ? Py_TYPE(object)->tp_getattro : NULL;
    return get ? get(object, name) : PyObject_GetAttr(object, name);
}

/* Returns a new reference, or NULL if it is missing or None. */
static PyObject *argument_value(const Argument *argument, const Call *call)
{
    if (!argument->is_given) return NULL;
    PyObject *value = passed(argument, call);
    Py_ssize_t steps = PyTuple_GET_SIZE(argument->attributes);
    if (!steps || !call->count || !means_default(value)) return value == Py_None ? NULL : Py_XNewRef(value);
    value = Py_NewRef(call->values[0]);
    for (Py_ssize_t step = 0; step < steps && value; step++) {
        Py_SETREF(value, attribute_of(value, PyTuple_GET_ITEM(argument->attributes, step)));
        if (!value) PyErr_Clear();
        if (value == Py_None) Py_CLEAR(value);
    }
    return value;
}

int64_t argument_number(const Argument *argument, const Call *call, int64_t if_not_given)
{
    if (!argument->is_given) return if_not_given;
    if (argument->position >= 0 && argument->position < call->count) { /* mostly a plain integer */
        PyObject *given = call->values[argument->position];
        int overflow;
        long plain = PyLong_Check(given) ? PyLong_AsLongAndOverflow(given, &overflow) : -1;
        if (plain >= 0) return plain;
    }
    PyObject *value = argument_value(argument, call);
    int64_t number = plain_number(value);
    Py_XDECREF(value);
    return number;
}

/* Gives a GL name, or failing that what stands for the object. Returns whether there is either. */
int argument_identity(const Argument *argument, const Call *call, uint64_t *identity)
{
    PyObject *value = argument_value(argument, call);
    if (!value) return 0;
    int64_t name = plain_number(value);
    *identity = name < 0 ? (uintptr_t)value | UINT64_C(1) << 63 : (uint64_t)name;
    Py_DECREF(value);
    return 1;
}

/* Lays plain values out for the second window, whose link/messages.py reads them. Each value is a
 * letter and a number in the outline. The contents of bytes, such as spans, are not touched. */
#include "native.h"

#define MAX_NESTING 32

typedef struct {
    char *bytes;
    size_t size, capacity;
    PyObject *pieces; /* a list: a place for the outline, and then each bytes object */
    int64_t data_size;
} Outline;

static int add(Outline *outline, const void *bytes, size_t size)
{
    if (outline->size + size > outline->capacity) {
        size_t capacity = 2 * (outline->size + size) + 8192;
        char *larger = PyMem_Realloc(outline->bytes, capacity);
        if (!larger) return PyErr_NoMemory(), -1;
        outline->bytes = larger;
        outline->capacity = capacity;
    }
    memcpy(outline->bytes + outline->size, bytes, size);
    outline->size += size;
    return 0;
}

static int add_entry(Outline *outline, char letter, int64_t number)
{
    char entry[1 + sizeof(number)] = {letter};
    memcpy(entry + 1, &number, sizeof(number));
    return add(outline, entry, sizeof(entry));
}

static int add_text(Outline *outline, char letter, PyObject *text)
{
    PyObject *encoded = PyUnicode_IS_ASCII(text) ? NULL : PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass");
    if (!encoded && !PyUnicode_IS_ASCII(text)) return -1;
    Py_ssize_t size = encoded ? PyBytes_GET_SIZE(encoded) : PyUnicode_GET_LENGTH(text);
    int has_failed = add_entry(outline, letter, size) < 0 ||
                     add(outline, encoded ? PyBytes_AS_STRING(encoded) : PyUnicode_DATA(text), (size_t)size) < 0;
    Py_XDECREF(encoded);
    return has_failed ? -1 : 0;
}

static int add_integer(Outline *outline, PyObject *integer)
{
    int overflow;
    int64_t number = PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (!overflow) return add_entry(outline, 'i', number);
    PyObject *digits = PyNumber_ToBase(integer, 10);
    int status = digits ? add_text(outline, 'I', digits) : -1;
    Py_XDECREF(digits);
    return status;
}

static int add_value(Outline *outline, PyObject *value, int nesting);

static int add_items(Outline *outline, char letter, PyObject *sequence, int nesting)
{
    int status = add_entry(outline, letter, PySequence_Fast_GET_SIZE(sequence));
    for (Py_ssize_t index = 0; !status && index < PySequence_Fast_GET_SIZE(sequence); index++)
        status = add_value(outline, PySequence_Fast_GET_ITEM(sequence, index), nesting + 1);
    return status;
}

static int add_pairs(Outline *outline, PyObject *dict, int nesting)
{
    PyObject *key, *value;
    Py_ssize_t position = 0;
    int status = add_entry(outline, '{', PyDict_GET_SIZE(dict));
    while (!status && PyDict_Next(dict, &position, &key, &value))
        status = add_value(outline, key, nesting + 1) < 0 ? -1 : add_value(outline, value, nesting + 1);
    return status;
}

static int add_value(Outline *outline, PyObject *value, int nesting)
{
    if (nesting == MAX_NESTING) return PyErr_SetString(PyExc_ValueError, "too deeply nested to send"), -1;
    if (PyBool_Check(value)) return add_entry(outline, '?', value == Py_True);
    if (PyLong_Check(value)) return add_integer(outline, value);
    if (PyTuple_Check(value)) return add_items(outline, '(', value, nesting);
    if (PyList_Check(value)) return add_items(outline, '[', value, nesting);
    if (PyUnicode_Check(value)) return add_text(outline, 's', value);
    if (value == Py_None) return add_entry(outline, 'N', 0);
    if (PyBytes_Check(value)) {
        outline->data_size += PyBytes_GET_SIZE(value);
        if (PyBytes_GET_SIZE(value) && PyList_Append(outline->pieces, value) < 0) return -1;
        return add_entry(outline, 'b', PyBytes_GET_SIZE(value));
    }
    if (PyFloat_Check(value)) {
        double real = PyFloat_AS_DOUBLE(value);
        return add_entry(outline, 'f', sizeof(real)) < 0 ? -1 : add(outline, &real, sizeof(real));
    }
    if (PyDict_Check(value)) return add_pairs(outline, value, nesting);
    if (!Py_IS_TYPE(value, &PyDictProxy_Type))
        return PyErr_Format(PyExc_TypeError, "cannot send a %s", Py_TYPE(value)->tp_name), -1;
    if (!PyObject_Length(value)) return add_entry(outline, '{', 0);
    PyObject *copy = PyErr_Occurred() ? NULL : PyDict_New();
    int status = copy && PyDict_Update(copy, value) == 0 ? add_pairs(outline, copy, nesting) : -1;
    Py_XDECREF(copy);
    return status;
}

/* Returns the pieces of one message: its SIZES with its outline, and then its data. */
PyObject *flatten(PyObject *Py_UNUSED(module), PyObject *value)
{
    int was_collecting = PyGC_Disable(); /* so that no Python code runs, and no list changes */
    Outline outline = {.pieces = Py_BuildValue("[O]", Py_None)};
    int64_t sizes[2] = {0, 0};
    PyObject *head = NULL;
    if (outline.pieces && add(&outline, sizes, sizeof(sizes)) == 0 && add_value(&outline, value, 0) == 0) {
        sizes[0] = (int64_t)(outline.size - sizeof(sizes));
        sizes[1] = outline.data_size;
        memcpy(outline.bytes, sizes, sizeof(sizes));
        head = PyBytes_FromStringAndSize(outline.bytes, (Py_ssize_t)outline.size);
    }
    PyMem_Free(outline.bytes);
    if (!head || PyList_SetItem(outline.pieces, 0, head) < 0) Py_CLEAR(outline.pieces);
    if (was_collecting) PyGC_Enable();
    return outline.pieces;
}

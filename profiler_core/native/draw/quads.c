/* Writes rectangles into Dear ImGui's draw lists, and measures those. widgets/quads.py and
 * renderers/draw_copy.py have the same in numpy. */
#include "draw/vertex.h"
#include <float.h>

enum { LEFT, TOP, RIGHT, BOTTOM, COLOUR, COLUMNS };

/* An array of float64 or uint32, or one number for all. */
typedef struct {
    Py_buffer array;
    double number;
} Column;

static int open_column(Column *column, PyObject *given, Py_ssize_t count)
{
    if (PyFloat_Check(given) || PyLong_Check(given)) {
        column->number = PyFloat_AsDouble(given);
        return PyErr_Occurred() ? -1 : 0;
    }
    Py_buffer *array = &column->array;
    if (PyObject_GetBuffer(given, array, PyBUF_RECORDS_RO) < 0) return -1;
    int is_known = array->itemsize == 8 ? array->format[0] == 'd'
                                        : array->itemsize == 4 && strchr("IL", array->format[0]);
    if (is_known && array->ndim == 1 && array->shape[0] == count) return 0;
    return PyErr_Format(PyExc_TypeError, "expected %zd of float64 or uint32", count), -1;
}

static double value_at(const Column *column, Py_ssize_t index)
{
    if (!column->array.obj) return column->number;
    const char *item = (const char *)column->array.buf + index * column->array.strides[0];
    return column->array.itemsize == 8 ? *(const double *)item : *(const uint32_t *)item;
}

/* The caller has reserved 4 vertices and 6 indices for each, at these addresses. */
PyObject *write_quads(PyObject *Py_UNUSED(module), PyObject *args)
{
    static const uint32_t corners[6] = {0, 1, 2, 0, 2, 3};
    unsigned long long vertices_at, indices_at;
    unsigned int base;
    Py_ssize_t count;
    float u, v;
    PyObject *given[COLUMNS];
    if (!PyArg_ParseTuple(args, "KKIn(ff)(OOOOO):write_quads", &vertices_at, &indices_at, &base,
                          &count, &u, &v, given, given + 1, given + 2, given + 3, given + 4))
        return NULL;
    Column columns[COLUMNS];
    memset(columns, 0, sizeof(columns));
    int status = 0;
    for (int which = 0; which < COLUMNS && !status; which++)
        status = open_column(&columns[which], given[which], count);

    Vertex *vertex = (Vertex *)(uintptr_t)vertices_at;
    uint32_t *index = (uint32_t *)(uintptr_t)indices_at;
    for (Py_ssize_t quad = 0; quad < count && !status; quad++, base += 4) {
        float left = (float)value_at(&columns[LEFT], quad), top = (float)value_at(&columns[TOP], quad);
        float right = (float)value_at(&columns[RIGHT], quad);
        float bottom = (float)value_at(&columns[BOTTOM], quad);
        uint32_t colour = (uint32_t)value_at(&columns[COLOUR], quad);
        *vertex++ = (Vertex){left, top, u, v, colour};
        *vertex++ = (Vertex){right, top, u, v, colour};
        *vertex++ = (Vertex){right, bottom, u, v, colour};
        *vertex++ = (Vertex){left, bottom, u, v, colour};
        for (int corner = 0; corner < 6; corner++) *index++ = base + corners[corner];
    }
    for (int which = 0; which < COLUMNS; which++) PyBuffer_Release(&columns[which].array);
    return status ? NULL : Py_NewRef(Py_None);
}

/* Returns the left, top, right and bottom of the vertices, but for those of empty quads. */
PyObject *vertex_bounds(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long address;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(args, "Kn:vertex_bounds", &address, &count)) return NULL;
    float left = FLT_MAX, top = FLT_MAX, right = -FLT_MAX, bottom = -FLT_MAX;
    for (const Vertex *vertex = (const Vertex *)(uintptr_t)address; count > 0; vertex++, count--) {
        if (!vertex->colour) continue;
        left = Py_MIN(left, vertex->x), right = Py_MAX(right, vertex->x);
        top = Py_MIN(top, vertex->y), bottom = Py_MAX(bottom, vertex->y);
    }
    return Py_BuildValue("ffff", left, top, right, bottom);
}

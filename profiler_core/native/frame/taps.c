/* What the sampler and the tracer do in every frame. recorder/measurement.py says what a tap is.
 * Each takes its own arguments first, and then a tap's. */
#include "sample/sampler.h" /* first: it asks for more of CPython */

#include "trace/tracer.h"

enum { NUMBER, START_NS, END_NS, ATTACHMENTS, TAP_ARGUMENTS };

static int has_arguments(PyObject *const *args, Py_ssize_t count, PyTypeObject *type, int own)
{
    if (count == own + TAP_ARGUMENTS && Py_IS_TYPE(args[0], type) && PyDict_Check(args[own + ATTACHMENTS])) return 1;
    PyErr_SetString(PyExc_TypeError, "these are not a tap's arguments");
    return 0;
}

/* Takes the sampler, its tracks and the attachment's name. Python is due when there are new stacks. */
PyObject *sampler_tap(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count)
{
    if (!has_arguments(args, count, &SamplerType, 3)) return NULL;
    Sampler *sampler = (Sampler *)args[0];
    PyObject *tracks = args[1], *name = args[2], *const *frame = args + 3;
    int64_t start_ns = PyLong_AsLongLong(frame[START_NS]), end_ns = PyLong_AsLongLong(frame[END_NS]);
    int has_news = 0;
    PyObject *packed = PyErr_Occurred() ? NULL : sampler_read(sampler, start_ns, end_ns, tracks, 1, &has_news);
    int status = !packed ? -1 : PyBytes_GET_SIZE(packed) ? PyDict_SetItem(frame[ATTACHMENTS], name, packed) : 0;
    Py_XDECREF(packed);
    return status < 0 ? NULL : PyBool_FromLong(has_news);
}

static int is_true(PyObject *answer)
{
    int result = answer == Py_True;
    Py_XDECREF(answer);
    return result;
}

/* Takes the tracer and its Boundary. Python is due when it has news or has to stop, and after a run. */
PyObject *tracer_tap(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count)
{
    static PyObject *failed_name, *is_hooked_name;
    if (!has_arguments(args, count, &TracerType, 2)) return NULL;
    if (!is_hooked_name && !((failed_name = PyUnicode_InternFromString("failed")) &&
                             (is_hooked_name = PyUnicode_InternFromString("is_hooked"))))
        return NULL;
    Tracer *tracer = (Tracer *)args[0];
    PyObject *boundary = args[1], *const *frame = args + 2;
    tracer->frame_number = PyLong_AsUnsignedLongLong(frame[NUMBER]) + 1;
    if (PyErr_Occurred()) return NULL;
    int is_due = tracer->too_deep || PyList_GET_SIZE(tracer->news) || is_true(PyObject_GetAttr(boundary, failed_name));
    if (!HAS_MONITORING && !is_due && !PyErr_Occurred())
        is_due = !is_true(PyObject_CallMethodNoArgs((PyObject *)tracer, is_hooked_name));
    if (tracer->run && tracer->run != Py_None && !PyErr_Occurred()) {
        is_due = is_due || !tracer_count_on(tracer, frame[ATTACHMENTS]);
        if (is_due) Py_CLEAR(tracer->run);
    }
    return PyErr_Occurred() ? NULL : PyBool_FromLong(is_due);
}

/* Searches in a frame's packed spans, which each frame needs without numpy. */
#include "native.h"

/* Spans are in the order of their ends, so one backward pass merges their overlaps. */
PyObject *covered_ns(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *records, *kinds;
    unsigned int mask;
    long long since_ns;
    if (!PyArg_ParseTuple(args, "SYIL:covered_ns", &records, &kinds, &mask, &since_ns))
        return NULL;
    const unsigned char *kind_of = (const unsigned char *)PyByteArray_AS_STRING(kinds);
    size_t site_count = (size_t)PyByteArray_GET_SIZE(kinds);
    int64_t total_ns = 0, floor_ns = INT64_MAX;
    for (size_t index = (size_t)PyBytes_GET_SIZE(records) / sizeof(Span); index--;) {
        Span span;
        memcpy(&span, PyBytes_AS_STRING(records) + index * sizeof(Span), sizeof(Span));
        if (span.site >= site_count || !(mask >> (kind_of[span.site] & 31) & 1)) continue;
        int64_t start_ns = Py_MAX(span.start_ns, since_ns), end_ns = Py_MIN(span.end_ns, floor_ns);
        if (start_ns < end_ns) {
            total_ns += end_ns - start_ns;
            floor_ns = start_ns;
        }
    }
    return PyLong_FromLongLong(total_ns);
}

/* The longest span of a site whose byte in `wanted` is set. */
PyObject *longest_ns(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *records, *wanted;
    if (!PyArg_ParseTuple(args, "SY:longest_ns", &records, &wanted)) return NULL;
    size_t site_count = (size_t)PyByteArray_GET_SIZE(wanted);
    int64_t most_ns = 0;
    for (size_t index = (size_t)PyBytes_GET_SIZE(records) / sizeof(Span); index--;) {
        Span span;
        memcpy(&span, PyBytes_AS_STRING(records) + index * sizeof(Span), sizeof(Span));
        if (span.site < site_count && PyByteArray_AS_STRING(wanted)[span.site])
            most_ns = Py_MAX(most_ns, span.end_ns - span.start_ns);
    }
    return PyLong_FromLongLong(most_ns);
}

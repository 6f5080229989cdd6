/* Searches in a frame's packed spans, which each frame needs without numpy. */
#include "native.h"

typedef struct {
    int64_t totals_ns[KINDS], reached_ns;
    struct {
        int64_t start_ns;
        int kind;
    } inside[MAX_OPEN];
    int depth;
} Sweep;

static void go_back_to(Sweep *sweep, int64_t time_ns)
{
    while (sweep->depth) {
        int64_t start_ns = sweep->inside[sweep->depth - 1].start_ns, from_ns = Py_MAX(start_ns, time_ns);
        if (from_ns < sweep->reached_ns) {
            sweep->totals_ns[sweep->inside[sweep->depth - 1].kind] += sweep->reached_ns - from_ns;
            sweep->reached_ns = from_ns;
        }
        if (start_ns < time_ns) break;
        sweep->depth--;
    }
    sweep->reached_ns = Py_MIN(sweep->reached_ns, time_ns);
}

/* Spans are in the order of their ends, so one backward pass settles their overlaps. */
void sum_span_times(const void *spans, size_t count, PyObject *kinds, unsigned int mask, int64_t since_ns,
                    int64_t *totals_ns)
{
    const unsigned char *kind_of = (const unsigned char *)PyByteArray_AS_STRING(kinds);
    size_t site_count = (size_t)PyByteArray_GET_SIZE(kinds);
    Sweep sweep;
    memset(sweep.totals_ns, 0, sizeof(sweep.totals_ns));
    sweep.reached_ns = INT64_MAX;
    sweep.depth = 0;
    for (size_t index = count; index--;) {
        Span span;
        memcpy(&span, (const char *)spans + index * sizeof(Span), sizeof(Span));
        int kind = span.site < site_count ? kind_of[span.site] : KINDS;
        if (kind >= KINDS || !(mask >> kind & 1)) continue;
        go_back_to(&sweep, span.end_ns);
        if (sweep.depth == MAX_OPEN) continue;
        sweep.inside[sweep.depth].start_ns = Py_MAX(span.start_ns, since_ns);
        sweep.inside[sweep.depth++].kind = kind;
    }
    go_back_to(&sweep, INT64_MIN);
    memcpy(totals_ns, sweep.totals_ns, sizeof(sweep.totals_ns));
}

void sum_kind_times(PyObject *records, PyObject *kinds, unsigned int mask, int64_t since_ns, int64_t *totals_ns)
{
    size_t count = (size_t)PyBytes_GET_SIZE(records) / sizeof(Span);
    sum_span_times(PyBytes_AS_STRING(records), count, kinds, mask, since_ns, totals_ns);
}

PyObject *kind_times_ns(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *records, *kinds;
    unsigned int mask;
    long long since_ns;
    int64_t totals_ns[KINDS];
    if (!PyArg_ParseTuple(args, "SYIL:kind_times_ns", &records, &kinds, &mask, &since_ns)) return NULL;
    sum_kind_times(records, kinds, mask, since_ns, totals_ns);
    PyObject *totals = PyTuple_New(KINDS);
    for (int kind = 0; totals && kind < KINDS; kind++) {
        PyObject *total = PyLong_FromLongLong(totals_ns[kind]);
        if (total) PyTuple_SET_ITEM(totals, kind, total);
        else Py_CLEAR(totals);
    }
    return totals;
}

/* Returns the duration of the longest span of a site whose byte in `wanted` is set. */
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

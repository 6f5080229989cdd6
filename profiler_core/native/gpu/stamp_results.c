/* Turns one frame's timestamps into spans on the CPU's time axis. */
#include "stamps.h"

/* No command runs this far from its submission. A counter that wraps at an odd value looks so. */
#define PLAUSIBLE_NS 60e9

/* Returns 0 if a time is implausible, or -1 on error. */
static int place(const Edge *edges, PyObject *ticks, int bits, int64_t time_ns, uint64_t previous,
                 int64_t *times_ns, int64_t *early_ns)
{
    for (Py_ssize_t index = 0; index < PyList_GET_SIZE(ticks); index++) {
        uint64_t tick = PyLong_AsUnsignedLongLongMask(PyList_GET_ITEM(ticks, index));
        if (PyErr_Occurred()) return -1;
        /* The signed difference in a counter of `bits`. */
        int64_t step_ns = (int64_t)((tick - previous) << (64 - bits)) >> (64 - bits);
        double off_ns = (double)time_ns + (double)step_ns - (double)edges[index].issued_ns;
        if (off_ns > PLAUSIBLE_NS || off_ns < -PLAUSIBLE_NS) return 0;
        previous = tick;
        times_ns[index] = time_ns += step_ns;
        *early_ns = Py_MAX(*early_ns, edges[index].issued_ns - time_ns);
    }
    return 1;
}

PyObject *Stamps_forget(Stamps *self, PyObject *Py_UNUSED(ignored))
{
    for (int depth = 0; depth < MAX_DEPTH; depth++) self->begun[depth].is_known = 0;
    Py_RETURN_NONE;
}

/* Returns (records, submissions, counts, earliest_ns, early_ns), or None for senseless times. */
PyObject *Stamps_resolve(Stamps *self, PyObject *args)
{
    const char *packed_edges, *packed_tallies;
    Py_ssize_t edge_bytes, tally_bytes;
    PyObject *ticks;
    int bits;
    long long cpu_ns;
    unsigned long long gpu_ticks;
    if (!PyArg_ParseTuple(args, "y#y#O!i(LK):resolve", &packed_edges, &edge_bytes, &packed_tallies,
                          &tally_bytes, &PyList_Type, &ticks, &bits, &cpu_ns, &gpu_ticks))
        return NULL;
    size_t count = (size_t)PyList_GET_SIZE(ticks);
    if ((size_t)edge_bytes != count * sizeof(Edge) || bits < 1 || bits > 64 ||
        (tally_bytes && (size_t)tally_bytes != count * sizeof(Tally)))
        return PyErr_Format(PyExc_ValueError, "the stamps and their results do not match");
    const Edge *edges = (const Edge *)packed_edges;
    const Tally *tallies = tally_bytes ? (const Tally *)packed_tallies : NULL;

    int64_t *times_ns = PyMem_Malloc(count * (sizeof(Span) + (3 + STATISTICS) * sizeof(int64_t)) + 1);
    if (!times_ns) return PyErr_NoMemory();
    int64_t *submissions = times_ns + count, *counts = submissions + 2 * count, early_ns = 0;
    Span *spans = (Span *)(counts + STATISTICS * count);
    int status = place(edges, ticks, bits, cpu_ns, gpu_ticks, times_ns, &early_ns);
    if (status <= 0) {
        PyMem_Free(times_ns);
        return status < 0 ? NULL : Py_NewRef(Py_None);
    }

    /* No command runs before it is issued, or before the previous frame's. Where drift since the
     * last resync says otherwise, move the whole frame, which keeps its durations. */
    int64_t shift_ns = count ? Py_MAX(early_ns, self->latest_ns - times_ns[0]) : 0;
    int64_t earliest_ns = INT64_MAX;
    Py_ssize_t ended = 0, is_counted = 0;
    for (size_t index = 0; index < count; index++) {
        const Edge *edge = &edges[index];
        Begun *begun = &self->begun[edge->depth & (MAX_DEPTH - 1)];
        self->latest_ns = Py_MAX(self->latest_ns, times_ns[index] + shift_ns);
        if (edge->site != NO_SITE) {
            begun->edge = *edge;
            begun->start_ns = self->latest_ns;
            if (tallies) begun->tally = tallies[index];
        } else if (begun->is_known) {
            earliest_ns = Py_MIN(earliest_ns, begun->start_ns);
            spans[ended] = (Span){begun->start_ns, self->latest_ns, (uint32_t)begun->edge.site,
                                  (uint32_t)edge->depth};
            submissions[2 * ended] = begun->edge.issued_ns;
            submissions[2 * ended + 1] = begun->edge.thread;
            if (tallies)
                tally_subtract(counts + STATISTICS * ended, edge->is_counted ? &tallies[index] : NULL,
                               &begun->tally);
            if (tallies && edge->is_counted) is_counted = 1;
            ended++;
        }
        begun->is_known = edge->site != NO_SITE;
    }
    PyObject *result = Py_BuildValue(
        "y#y#y#LL", (char *)spans, ended * (Py_ssize_t)sizeof(Span), (char *)submissions, ended * 16,
        (char *)counts, is_counted ? ended * STATISTICS * 8 : 0,
        (long long)Py_MIN(earliest_ns, self->latest_ns), (long long)early_ns);
    PyMem_Free(times_ns);
    return result;
}

/* Turns one frame's timestamps into spans on the CPU's time axis. */
#include "stamps.h"

/* No command runs this far from its submission. A counter that wraps at an odd value looks so. */
#define PLAUSIBLE_NS 60e9

/* What take() gave, with the time of each stamp. */
typedef struct {
    const Edge *edges;
    const Tally *tallies;
    const DetailedDraw *draws;
    Py_ssize_t edge_count, draw_count, stamp_count;
    int64_t *times_ns;
} Batch;

static int place(Batch *batch, PyObject *ticks, int bits, int64_t time_ns, uint64_t previous)
{
    for (Py_ssize_t index = 0; index < batch->stamp_count; index++) {
        uint64_t tick = PyLong_AsUnsignedLongLongMask(PyList_GET_ITEM(ticks, index));
        if (PyErr_Occurred()) return -1;
        /* The signed difference in a counter of `bits`. */
        int64_t step_ns = (int64_t)((tick - previous) << (64 - bits)) >> (64 - bits);
        previous = tick;
        batch->times_ns[index] = time_ns = (int64_t)((uint64_t)time_ns + (uint64_t)step_ns);
    }
    return 0;
}

static int has_stamp(const Batch *batch, int64_t stamp) { return stamp >= 0 && stamp < batch->stamp_count; }

static int is_near(int64_t one_ns, int64_t other_ns)
{
    double apart_ns = (double)one_ns - (double)other_ns;
    return apart_ns <= PLAUSIBLE_NS && apart_ns >= -PLAUSIBLE_NS;
}

/* Returns how far the earliest edge seems to have run before it was issued, or -1 for nonsense. */
static int64_t earliness_ns(const Batch *batch)
{
    int64_t early_ns = 0;
    for (const Edge *edge = batch->edges; edge < batch->edges + batch->edge_count; edge++) {
        if (!has_stamp(batch, edge->stamp) || !is_near(edge->issued_ns, batch->times_ns[edge->stamp]))
            return -1;
        early_ns = Py_MAX(early_ns, edge->issued_ns - batch->times_ns[edge->stamp]);
    }
    for (const DetailedDraw *draw = batch->draws; draw < batch->draws + batch->draw_count; draw++) {
        int32_t before = draw->time.stamps.before, after = draw->time.stamps.after;
        if (!has_stamp(batch, before) || !has_stamp(batch, after) ||
            !is_near(batch->times_ns[before], batch->times_ns[after]))
            return -1;
    }
    return early_ns;
}

static PyObject *timed_draws(const Batch *batch)
{
    PyObject *packed = PyBytes_FromStringAndSize(NULL, batch->draw_count * (Py_ssize_t)sizeof(DetailedDraw));
    for (Py_ssize_t index = 0; packed && index < batch->draw_count; index++) {
        DetailedDraw draw = batch->draws[index];
        int64_t took_ns = batch->times_ns[draw.time.stamps.after] - batch->times_ns[draw.time.stamps.before];
        draw.time.duration_ns = Py_MAX(took_ns, 0);
        ((DetailedDraw *)PyBytes_AS_STRING(packed))[index] = draw;
    }
    return packed;
}

/* Returns the fields of a Resolved. */
static PyObject *make_spans(Stamps *self, const Batch *batch, int64_t early_ns)
{
    size_t most = (size_t)batch->edge_count;
    int64_t *submissions = PyMem_Malloc(most * (sizeof(Span) + (2 + STATISTICS) * sizeof(int64_t)) + 1);
    if (!submissions) return PyErr_NoMemory();
    int64_t *counts = submissions + 2 * most;
    Span *spans = (Span *)(counts + STATISTICS * most);

    /* No command runs before it is issued, or before the previous frame's. Where drift since the
     * last resync says otherwise, move the whole frame, which keeps its durations. */
    int64_t shift_ns = most ? Py_MAX(early_ns, self->latest_ns - batch->times_ns[batch->edges->stamp]) : 0;
    int64_t earliest_ns = INT64_MAX;
    Py_ssize_t ended = 0;
    int is_counted = 0, is_whole = 1;
    for (size_t index = 0; index < most; index++) {
        const Edge *edge = &batch->edges[index];
        const Tally *tally = batch->tallies ? &batch->tallies[index] : NULL;
        Begun *begun = &self->begun[edge->depth & (MAX_DEPTH - 1)];
        self->latest_ns = Py_MAX(self->latest_ns, batch->times_ns[edge->stamp] + shift_ns);
        if (edge->site != NO_SITE) {
            begun->edge = *edge;
            begun->start_ns = self->latest_ns;
            if (tally) begun->tally = *tally;
        } else if (begun->is_known) {
            earliest_ns = Py_MIN(earliest_ns, begun->start_ns);
            spans[ended] = (Span){begun->start_ns, self->latest_ns, (uint32_t)begun->edge.site,
                                  (uint32_t)edge->depth};
            submissions[2 * ended] = begun->edge.issued_ns;
            submissions[2 * ended + 1] = begun->edge.thread;
            if (tally) tally_subtract(counts + STATISTICS * ended, edge->is_counted ? tally : NULL, &begun->tally);
            if (tally && edge->is_counted) is_counted = 1;
            ended++;
        } else {
            is_whole = 0;
        }
        begun->is_known = edge->site != NO_SITE;
    }
    PyObject *result = Py_BuildValue(
        "y#y#y#LLNN", (char *)spans, ended * (Py_ssize_t)sizeof(Span), (char *)submissions, ended * 16,
        (char *)counts, is_counted ? ended * STATISTICS * 8 : 0,
        (long long)Py_MIN(earliest_ns, self->latest_ns), (long long)early_ns, PyBool_FromLong(is_whole),
        timed_draws(batch));
    PyMem_Free(submissions);
    return result;
}

PyObject *Stamps_forget(Stamps *self, PyObject *Py_UNUSED(ignored))
{
    for (int depth = 0; depth < MAX_DEPTH; depth++) self->begun[depth].is_known = 0;
    Py_RETURN_NONE;
}

PyObject *Stamps_resolve(Stamps *self, PyObject *args)
{
    const char *edges, *tallies, *draws;
    Py_ssize_t edge_bytes, tally_bytes, draw_bytes;
    PyObject *ticks;
    int bits;
    long long cpu_ns;
    unsigned long long gpu_ticks;
    if (!PyArg_ParseTuple(args, "y#y#y#O!i(LK):resolve", &edges, &edge_bytes, &tallies, &tally_bytes,
                          &draws, &draw_bytes, &PyList_Type, &ticks, &bits, &cpu_ns, &gpu_ticks))
        return NULL;
    Batch batch = {(const Edge *)edges, tally_bytes ? (const Tally *)tallies : NULL,
                   (const DetailedDraw *)draws, edge_bytes / (Py_ssize_t)sizeof(Edge),
                   draw_bytes / (Py_ssize_t)sizeof(DetailedDraw), PyList_GET_SIZE(ticks), NULL};
    if (bits < 1 || bits > 64 || (tally_bytes && tally_bytes != batch.edge_count * (Py_ssize_t)sizeof(Tally)))
        return PyErr_Format(PyExc_ValueError, "the stamps and their results do not match");
    if (!(batch.times_ns = PyMem_Malloc((size_t)batch.stamp_count * sizeof(int64_t) + 1))) return PyErr_NoMemory();
    PyObject *result = NULL;
    if (place(&batch, ticks, bits, cpu_ns, gpu_ticks) == 0) {
        int64_t early_ns = earliness_ns(&batch);
        result = early_ns < 0 ? Py_NewRef(Py_None) : make_spans(self, &batch, early_ns);
    }
    PyMem_Free(batch.times_ns);
    return result;
}

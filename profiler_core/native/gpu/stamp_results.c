/* Turns one frame's timestamps into spans on the CPU's time axis. */
#include "stamps.h"

/* No command runs this far from its submission. A counter that wraps at an odd value looks so. */
#define PLAUSIBLE_NS 60e9

/* Replaces each tick with its time. */
static void place(uint64_t *ticks, Py_ssize_t count, int bits, Calibration calibration)
{
    uint64_t time_ns = (uint64_t)calibration.cpu_ns, previous = calibration.gpu_ticks;
    for (Py_ssize_t index = 0; index < count; index++) {
        /* The signed difference in a counter of `bits`. */
        int64_t step_ns = (int64_t)((ticks[index] - previous) << (64 - bits)) >> (64 - bits);
        previous = ticks[index];
        ticks[index] = time_ns += (uint64_t)step_ns;
    }
}

static int has_stamp(const Taken *taken, int64_t stamp) { return stamp >= 0 && stamp < taken->stamp_count; }

static int is_near(int64_t one_ns, int64_t other_ns)
{
    double apart_ns = (double)one_ns - (double)other_ns;
    return apart_ns <= PLAUSIBLE_NS && apart_ns >= -PLAUSIBLE_NS;
}

/* Returns how far the earliest edge seems to have run before it was issued, or -1 for nonsense. */
static int64_t earliness_ns(const Taken *taken, const int64_t *times_ns)
{
    int64_t early_ns = 0;
    for (const Edge *edge = taken->edges; edge < taken->edges + taken->edge_count; edge++) {
        if (!has_stamp(taken, edge->stamp) || !is_near(edge->issued_ns, times_ns[edge->stamp]))
            return -1;
        early_ns = Py_MAX(early_ns, edge->issued_ns - times_ns[edge->stamp]);
    }
    for (const DetailedDraw *draw = taken->draws; draw < taken->draws + taken->draw_count; draw++) {
        int32_t before = draw->time.stamps.before, after = draw->time.stamps.after;
        if (!has_stamp(taken, before) || !has_stamp(taken, after) ||
            !is_near(times_ns[before], times_ns[after]))
            return -1;
    }
    return early_ns;
}

static PyObject *timed_draws(const Taken *taken, const int64_t *times_ns)
{
    PyObject *packed = PyBytes_FromStringAndSize(NULL, taken->draw_count * (Py_ssize_t)sizeof(DetailedDraw));
    for (Py_ssize_t index = 0; packed && index < taken->draw_count; index++) {
        DetailedDraw draw = taken->draws[index];
        int64_t took_ns = times_ns[draw.time.stamps.after] - times_ns[draw.time.stamps.before];
        draw.time.duration_ns = Py_MAX(took_ns, 0);
        ((DetailedDraw *)PyBytes_AS_STRING(packed))[index] = draw;
    }
    return packed;
}

static int make_spans(Stamps *self, const Taken *taken, const int64_t *times_ns, int64_t early_ns, Resolved *resolved)
{
    size_t most = (size_t)taken->edge_count;
    int64_t *submissions = PyMem_Malloc(most * (sizeof(Span) + (2 + STATISTICS) * sizeof(int64_t)) + 1);
    if (!submissions) return PyErr_NoMemory(), -1;
    int64_t *counts = submissions + 2 * most;
    Span *spans = (Span *)(counts + STATISTICS * most);

    /* No command runs before it is issued, or before the previous frame's. Where drift since the
     * last resync says otherwise, move the whole frame, which keeps its durations. */
    int64_t shift_ns = most ? Py_MAX(early_ns, self->latest_ns - times_ns[taken->edges->stamp]) : 0;
    int64_t earliest_ns = INT64_MAX;
    Py_ssize_t ended = 0;
    int is_counted = 0, is_whole = 1;
    for (size_t index = 0; index < most; index++) {
        const Edge *edge = &taken->edges[index];
        const Tally *tally = taken->tallies ? &taken->tallies[index] : NULL;
        Begun *begun = &self->begun[edge->depth & (MAX_DEPTH - 1)];
        self->latest_ns = Py_MAX(self->latest_ns, times_ns[edge->stamp] + shift_ns);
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
    *resolved = (Resolved){PyBytes_FromStringAndSize((char *)spans, ended * (Py_ssize_t)sizeof(Span)),
                           PyBytes_FromStringAndSize((char *)submissions, ended * 16),
                           PyBytes_FromStringAndSize((char *)counts, is_counted ? ended * STATISTICS * 8 : 0),
                           timed_draws(taken, times_ns), Py_MIN(earliest_ns, self->latest_ns), is_whole};
    PyMem_Free(submissions);
    return 1;
}

PyObject *Stamps_forget(Stamps *self, PyObject *Py_UNUSED(ignored))
{
    for (int depth = 0; depth < MAX_DEPTH; depth++) self->begun[depth].is_known = 0;
    Py_RETURN_NONE;
}

/* Points `taken` into the three bytes objects. Returns -1 on error. */
int taken_from(Taken *taken, PyObject *edges, PyObject *tallies, PyObject *draws, Py_ssize_t stamp_count)
{
    if (!PyBytes_Check(edges) || !PyBytes_Check(tallies) || !PyBytes_Check(draws))
        return PyErr_SetString(PyExc_TypeError, "expected the bytes of a Taken"), -1;
    Py_ssize_t tally_bytes = PyBytes_GET_SIZE(tallies);
    *taken = (Taken){(const Edge *)PyBytes_AS_STRING(edges),
                     tally_bytes ? (const Tally *)PyBytes_AS_STRING(tallies) : NULL,
                     (const DetailedDraw *)PyBytes_AS_STRING(draws),
                     PyBytes_GET_SIZE(edges) / (Py_ssize_t)sizeof(Edge),
                     PyBytes_GET_SIZE(draws) / (Py_ssize_t)sizeof(DetailedDraw),
                     stamp_count};
    if (!tally_bytes || tally_bytes == taken->edge_count * (Py_ssize_t)sizeof(Tally)) return 0;
    PyErr_SetString(PyExc_ValueError, "the edges and their tallies do not match");
    return -1;
}

/* Returns 0 if the ticks are absurd, and overwrites them. Any of the bytes may be NULL, with an
 * exception set. */
int stamps_resolve(Stamps *self, const Taken *taken, uint64_t *ticks, int bits, Calibration calibration,
                   Resolved *resolved)
{
    place(ticks, taken->stamp_count, bits, calibration);
    const int64_t *times_ns = (const int64_t *)ticks;
    int64_t early_ns = earliness_ns(taken, times_ns);
    if (early_ns < 0) return 0;
    self->largest_correction_ns = Py_MAX(self->largest_correction_ns, early_ns);
    return make_spans(self, taken, times_ns, early_ns, resolved);
}

PyObject *Stamps_resolve(Stamps *self, PyObject *args)
{
    PyObject *edges, *tallies, *draws, *listed;
    int bits;
    Calibration calibration;
    Taken taken;
    if (!PyArg_ParseTuple(args, "OOOO!i(LK):resolve", &edges, &tallies, &draws, &PyList_Type, &listed, &bits,
                          &calibration.cpu_ns, &calibration.gpu_ticks) ||
        taken_from(&taken, edges, tallies, draws, PyList_GET_SIZE(listed)) < 0)
        return NULL;
    if (bits < 1 || bits > 64) return PyErr_Format(PyExc_ValueError, "no counter has %d bits", bits);
    uint64_t *ticks = PyMem_New(uint64_t, taken.stamp_count);
    if (!ticks) return PyErr_NoMemory();
    for (Py_ssize_t index = 0; index < taken.stamp_count && !PyErr_Occurred(); index++)
        ticks[index] = PyLong_AsUnsignedLongLongMask(PyList_GET_ITEM(listed, index));
    Resolved made;
    int status = PyErr_Occurred() ? -1 : stamps_resolve(self, &taken, ticks, bits, calibration, &made);
    PyMem_Free(ticks);
    if (status <= 0) return status ? NULL : Py_NewRef(Py_None);
    return Py_BuildValue("NNNLNN", made.records, made.submissions, made.counts, (long long)made.earliest_ns,
                         PyBool_FromLong(made.is_whole), made.draws);
}

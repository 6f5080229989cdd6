/* Counts the calls of muted sites, in the frames and functions that tracing/census.py picks. */
#include "tracer.h"

#define MIN_ENTRIES 20 /* of a function, for them to stand for those that were not watched */

typedef struct {
    int32_t site, calls;
    int64_t mean_ns;
} MutedCall;

/* Pays for events that serve only to count. Returns 0 once the frame can afford no more. */
int tracer_spend(Tracer *tracer, Function *function, int events)
{
    if (tracer->events_left <= 0) function->is_cut = 1;
    if (function->is_cut) return 0;
    tracer->events_left -= events;
    tracer->debt_ns += events * tracer->event_ns;
    function->events += (uint32_t)events;
    return 1;
}

/* Counting is spread all over the time since the last span's edge. One span of ours stands for it. */
void tracer_book_debt(Tracer *tracer, Log *log, int64_t now_ns)
{
    int64_t start_ns = now_ns - tracer->debt_ns;
    tracer->debt_ns = 0;
    if (log->count) start_ns = Py_MAX(start_ns, log->spans[log->count - 1].end_ns);
    if (log->open_count) start_ns = Py_MAX(start_ns, log->open[log->open_count - 1].start_ns);
    if (start_ns < now_ns && log_open(log, AUTOMATIC, tracer->counting_site, NULL, start_ns))
        log_close(log, log->open_count - 1, now_ns);
}

PyObject *Tracer_set_counted(Tracer *self, PyObject *args)
{
    PyObject *code;
    int is_counted;
    if (!PyArg_ParseTuple(args, "O!p", &PyCode_Type, &code, &is_counted)) return NULL;
    Function *function = known_function(self, code);
    if (function) function->is_counted = (char)is_counted;
    Py_RETURN_NONE;
}

PyObject *Tracer_set_pinned(Tracer *self, PyObject *args)
{
    PyObject *code;
    int has_pinned;
    if (!PyArg_ParseTuple(args, "O!p", &PyCode_Type, &code, &has_pinned)) return NULL;
    Function *function = known_function(self, code);
    if (!function) Py_RETURN_NONE;
    function->has_pinned = (char)has_pinned;
#if !HAS_MONITORING
    function->rest_until_frame = 0;
#endif
    Py_RETURN_NONE;
}

/* Returns what to multiply a function's counts by, or 0 if they are worthless, and starts afresh. */
static double take_scale(Function *function)
{
    double scale = function->is_cut ? 0 : 1;
#if !HAS_MONITORING
    if (function->is_cut && function->whole_entries >= MIN_ENTRIES)
        scale = (double)function->entries / function->whole_entries;
    function->entries = function->whole_entries = 0;
#endif
    function->is_cut = 0;
    function->events = 0;
    return scale;
}

/* Takes a list of sites, and one of the code whose events counted them. Returns their MUTED_CALL
 * records, how many events there were, and whether all could be afforded. */
PyObject *Tracer_take_counts(Tracer *self, PyObject *args)
{
    PyObject *sites, *codes, *is_whole = Py_True;
    int is_known;
    if (!PyArg_ParseTuple(args, "O!O!p", &PyList_Type, &sites, &PyList_Type, &codes, &is_known)) return NULL;
    unsigned int events = 0;
    double scale = 1;
    for (Py_ssize_t index = 0; index < PyList_GET_SIZE(codes); index++) {
        PyObject *code = PyList_GET_ITEM(codes, index);
        Function *function = PyCode_Check(code) ? known_function(self, code) : NULL;
        if (!function) continue;
        events += function->events;
        if (function->is_cut) is_whole = Py_False;
        scale *= take_scale(function);
    }
    Py_ssize_t count = PyList_GET_SIZE(sites);
    PyObject *records = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(MutedCall));
    for (Py_ssize_t index = 0; records && index < count; index++) {
        size_t site = PyLong_AsSize_t(PyList_GET_ITEM(sites, index));
        if (site >= MAX_SITES) {
            Py_DECREF(records);
            return PyErr_Format(PyExc_ValueError, "no such site");
        }
        Trial *trial = &self->trials[site];
        MutedCall call = {(int32_t)site, UNCOUNTED, trial->mean_ns};
        if (is_known && scale > 0) call.calls = (int32_t)Py_MIN(trial->unspanned * scale, INT32_MAX);
        if (!call.mean_ns && trial->calls) call.mean_ns = trial->total_ns / trial->calls;
        if (!is_known) call.mean_ns = 0; /* some calls were unseen, and perhaps inside those timed */
        trial->unspanned = 0;
        memcpy(PyBytes_AS_STRING(records) + (size_t)index * sizeof(call), &call, sizeof(call));
    }
    return records ? Py_BuildValue("NIO", records, events, is_whole) : NULL;
}

/* Lists the counts of a frame in a run, and has the same groups counted in the next. Returns 0, having
 * done nothing, if the run is over, or -1 on error. */
int tracer_count_on(Tracer *self, PyObject *attachments)
{
    int is_calm = self->events_left > 0 && self->run_allowance - self->events_left <= self->run_events;
    if (!is_calm || self->frame_number > self->run_until || !self->recorder->enabled) return 0;
    PyObject *run = Py_NewRef(self->run), *listing = PyBytes_FromStringAndSize(NULL, 0);
    for (Py_ssize_t index = 0; listing && index < PyTuple_Size(run); index++) {
        PyObject *counts = Tracer_take_counts(self, PyTuple_GET_ITEM(run, index));
        if (counts) PyBytes_Concat(&listing, PyTuple_GET_ITEM(counts, 0));
        else Py_CLEAR(listing);
        Py_XDECREF(counts);
    }
    if (listing && !PyErr_Occurred() && PyBytes_GET_SIZE(listing)) PyDict_SetItemString(attachments, MUTED_CALLS_ATTACHMENT, listing);
    Py_XDECREF(listing);
    Py_DECREF(run);
    self->events_left = self->run_allowance;
    self->debt_ns = 0;
    self->muted_calls = 0;
    return PyErr_Occurred() ? -1 : 1;
}

/* Begins and ends GPU scopes: on a GL context's stamps, or on a queue in Python. The clock is much
 * of their cost, so they share the readings of the scope on the CPU. See also stamps.c. */
#include "stamps.h"

/* Issues the stamp for an edge of a scope, and ends the automatic spans, which never hold one. */
static int stamp_for_scope(Stamps *self, Recorder *recorder, Log *log, int depth, int64_t now_ns)
{
    Py_ssize_t after_last_draw = self->fresh;
    int64_t last_draw_ns = self->fresh_ns;
    if (stamps_issue_at(self, recorder, depth, now_ns) < 0) return -1;
    if (!self->automatic.count) return 0;
    if (after_last_draw == NO_STAMP) return automatic_close(self, log, 0, self->fresh, self->fresh_ns);
    return automatic_close(self, log, 0, after_last_draw, last_draw_ns);
}

static int add_scope_edge(Stamps *self, Log *log, int32_t site)
{
    Drawing *drawing = &log->drawing;
    if (drawing->is_counting) drawing->tally_before_run = drawing->tally;
    return stamps_add_edge(self, fresh_edge(self, log, site), &drawing->tally);
}

static void note_openers(uintptr_t *openers)
{
    RawFrame *frame = running_frame(PyThreadState_Get());
    for (int index = 0; index < OPENERS; index++) {
        openers[index] = frame ? frame_code(frame) : 0;
        if (frame) frame = calling_frame(frame);
    }
}

/* Returns whether it has begun. */
static int begin_scope(Stamps *self, Recorder *recorder, Log *log, uint64_t token, int32_t site, int64_t now_ns)
{
    /* Leave room for the end of every open scope. */
    int scopes = self->depth - self->automatic.count;
    if (self->edge_count - self->automatic.edges + scopes + 2 > MAX_STAMPS || scopes == MAX_DEPTH)
        return self->dropped++, 0;
    if (stamp_for_scope(self, recorder, log, scopes + 1, now_ns) < 0) return -1;
    if (self->depth == MAX_DEPTH) return self->dropped++, 0; /* a signal handler has opened one */
    if (recorder->start_run) note_openers(self->openers[self->depth]);
    self->tokens[self->depth++] = token;
    return add_scope_edge(self, log, site) < 0 ? self->depth--, -1 : 1;
}

static int depth_of(const Stamps *self, uint64_t token)
{
    int depth = self->depth - 1;
    while (depth >= 0 && self->tokens[depth] != token) depth--;
    return depth;
}

/* A queue is one sequence of commands: what began inside a scope cannot outlive it. Returns how
 * many spans were open from that scope on. */
static int unwind(Stamps *self, uint64_t token)
{
    int depth = depth_of(self, token), before = self->depth;
    if (depth < 0) return 0;
    self->depth = depth;
    self->automatic.count = 0;
    self->automatic.is_merging = 0;
    return before - depth;
}

static int keep_tags(Stamps *self, PyObject *tags)
{
    PyObject *index = PyLong_FromSsize_t(self->end_count);
    int status = index ? PyDict_SetItem(self->tags, index, tags) : -1;
    Py_XDECREF(index);
    return status;
}

static int end_scope(Stamps *self, Recorder *recorder, Log *log, uint64_t token, PyObject *tags, int64_t now_ns)
{
    int current = stamps_are_current_at(self, real_ns_at(recorder, now_ns)), depth = depth_of(self, token);
    if (current <= 0 || depth < 0) {
        self->dropped += unwind(self, token);
        return Py_MIN(current, 0);
    }
    if (stamp_for_scope(self, recorder, log, depth, now_ns) < 0) return unwind(self, token), -1;
    int count = unwind(self, token);
    if (!count) return 0;
    self->dropped += count - 1;
    if (tags && self->fresh != NO_STAMP && keep_tags(self, tags) < 0) return -1;
    return add_scope_edge(self, log, NO_SITE);
}

int queue_begin(Recorder *recorder, Log *log, uint64_t token, int32_t site, PyObject *encoder, int64_t now_ns)
{
    Stamps *known = log->drawing.stamps;
    int is_own = encoder == BESIDE_THE_GAME;
    if (is_own && !(known && PyList_GET_SIZE(known->queries))) return 0;
    int status = encoder && !is_own ? 0 : stamps_are_ready(recorder, log, now_ns);
    if (status < 0 || !recorder->find_queue || (is_own && !status)) return status;
    PyObject *queue = status ? Py_NewRef(log->drawing.stamps)
                             : PyObject_CallFunction(recorder->find_queue, "iO", site,
                                                     encoder ? encoder : Py_None);
    if (!queue) return -1;
    if (!status) now_ns = recorder_now(recorder); /* Python has run since */
    if (Py_IS_TYPE(queue, &StampsType)) {
        status = stamps_move_to(recorder, log, (Stamps *)queue);
        if (!status) status = begin_scope((Stamps *)queue, recorder, log, token, site, now_ns);
    } else if (queue != Py_None) {
        PyObject *begun = PyObject_CallMethod(queue, "begin", "KiL", (unsigned long long)token, site,
                                              log->track);
        status = begun ? PyObject_IsTrue(begun) : -1;
        Py_XDECREF(begun);
    }
    int index = status > 0 ? log_find(log, token) : -1;
    if (index >= 0) log->open[index].queue = Py_NewRef(queue);
    Py_DECREF(queue);
    return status;
}

/* It moves `now_ns` on to when it has finished. */
int queue_end(Recorder *recorder, Log *log, PyObject *queue, uint64_t token, PyObject *tags, int64_t *now_ns)
{
    Stamps *self = Py_IS_TYPE(queue, &StampsType) ? (Stamps *)queue : NULL;
    Py_XINCREF(tags);
    int status = self ? end_scope(self, recorder, log, token, tags, *now_ns)
                      : discard_result(PyObject_CallMethod(queue, "end", "KO", (unsigned long long)token,
                                                           tags ? tags : Py_None));
    Py_XDECREF(tags);
    int has_read_clock = self && !recorder->clock && !self->on_edge && self->query_counter && self->current_at_ns > *now_ns;
    *now_ns = has_read_clock ? self->current_at_ns : recorder_now(recorder);
    return status;
}

void queue_abandon(PyObject *queue, uint64_t token)
{
    if (Py_IS_TYPE(queue, &StampsType)) ((Stamps *)queue)->dropped += unwind((Stamps *)queue, token);
}

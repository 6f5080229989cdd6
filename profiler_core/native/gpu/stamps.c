/* Issues the timestamps of GPU scopes and of automatic spans. The GIL stays held. */
#include "stamps.h"

/* After a pause this long the GPU may be idle, so the next draw begins another run. */
#define PAUSE_NS 2000000
/* Both a frame. A stamp takes the GPU most of a microsecond. */
#define MAX_RUNS 128
#define MAX_RESTAMPS 128

static int is_current(Stamps *self)
{
    if (self->current_context) return self->current_context() == self->context;
    PyObject *answer = PyObject_CallNoArgs(self->is_current);
    int is_true = answer ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    return is_true;
}

static int issue(Stamps *self, PyObject *query, int is_begin)
{
    if (self->query_counter) {
        self->query_counter((unsigned int)PyLong_AsUnsignedLongMask(query), GL_TIMESTAMP);
        return 0;
    }
    PyObject *result = PyObject_CallFunction(self->stamp, "Oii", query, self->depth, is_begin);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static int make_room(Stamps *self, int is_counted)
{
    if (!PyList_GET_SIZE(self->pool)) {
        PyObject *result = PyObject_CallNoArgs(self->grow_pool);
        if (!result) return -1;
        Py_DECREF(result);
    }
    Py_ssize_t count = PyList_GET_SIZE(self->queries);
    if (count < self->capacity && (self->tallies || !is_counted)) return 0;
    size_t capacity = (size_t)Py_MAX(self->capacity, 2 * count + 16);
    Edge *edges = PyMem_Realloc(self->edges, capacity * sizeof(Edge));
    if (edges) self->edges = edges;
    if (edges && (self->tallies || is_counted)) {
        Tally *tallies = PyMem_Calloc(capacity, sizeof(Tally));
        if (tallies && self->tallies) memcpy(tallies, self->tallies, (size_t)count * sizeof(Tally));
        if (!tallies) return PyErr_NoMemory(), -1;
        PyMem_Free(self->tallies);
        self->tallies = tallies;
    }
    if (!edges) return PyErr_NoMemory(), -1;
    self->capacity = (Py_ssize_t)capacity;
    return 0;
}

static void describe(Stamps *self, Py_ssize_t index, Recorder *recorder, Log *log, int32_t site)
{
    Drawing *drawing = &log->drawing;
    int depth = site == NO_SITE ? self->depth : self->depth - 1;
    int is_counted = drawing->is_counting && self->tallies;
    self->edges[index] = (Edge){recorder_now(recorder), site, depth, (int32_t)log->track, is_counted};
    /* The binds and uploads that lead up to a run belong to it. */
    int begins_run = self->is_in_run && site != NO_SITE;
    if (self->tallies) self->tallies[index] = begins_run ? drawing->tally_before_run : drawing->tally;
    if (is_counted && !self->depth) drawing->tally_before_run = drawing->tally;
}

/* `depth` is already that after the edge. */
static int add_edge(Stamps *self, Recorder *recorder, Log *log, int32_t site)
{
    if (make_room(self, log->drawing.is_counting) < 0) return -1;
    Py_ssize_t free = PyList_GET_SIZE(self->pool), index = PyList_GET_SIZE(self->queries);
    if (!free) return self->dropped++, 0; /* grow_pool() has failed, and said so */
    PyObject *query = PyList_GET_ITEM(self->pool, free - 1);
    if (PyList_Append(self->queries, query) < 0) return -1;
    Py_SET_SIZE(self->pool, free - 1); /* its reference is now ours */
    describe(self, index, recorder, log, site);
    int status = issue(self, query, site != NO_SITE);
    Py_DECREF(query);
    return status;
}

/* Returns whether it has begun. */
static int begin(Stamps *self, Recorder *recorder, Log *log, uint64_t token, int32_t site)
{
    /* Leave room for the end of every open scope. */
    if (PyList_GET_SIZE(self->queries) + self->depth + 2 > MAX_STAMPS || self->depth == MAX_DEPTH)
        return self->dropped++, 0;
    self->tokens[self->depth++] = token;
    return add_edge(self, recorder, log, site) < 0 ? self->depth--, -1 : 1;
}

/* A queue is one sequence of commands: what began inside a scope cannot outlive it. Returns how
 * many scopes were open from that one on. */
static int unwind(Stamps *self, uint64_t token)
{
    int depth = self->depth - 1, before = self->depth;
    while (depth >= 0 && self->tokens[depth] != token) depth--;
    if (depth >= 0) self->depth = depth;
    return before - self->depth;
}

static int stamp_run_end(Stamps *self, Recorder *recorder, Log *log)
{
    self->run_is_ahead = 0;
    self->depth = 0;
    if (self->run_end < 0) {
        Py_ssize_t index = PyList_GET_SIZE(self->queries);
        int status = add_edge(self, recorder, log, NO_SITE);
        self->run_end = index < PyList_GET_SIZE(self->queries) ? index : -1;
        return status;
    }
    describe(self, self->run_end, recorder, log, NO_SITE);
    return issue(self, PyList_GET_ITEM(self->queries, self->run_end), 0);
}

static int finish_run(Stamps *self, Recorder *recorder, Log *log)
{
    if (!self->is_in_run) return 0;
    int status = self->run_is_ahead ? is_current(self) : 0;
    if (status > 0) status = stamp_run_end(self, recorder, log);
    else if (self->run_is_ahead) self->dropped++;
    self->is_in_run = self->run_is_ahead = 0;
    self->depth = 0;
    return status < 0 ? -1 : 0;
}

int run_end(Recorder *recorder, Log *log)
{
    Stamps *self = log->drawing.stamps;
    return self && !log->drawing.suspended ? finish_run(self, recorder, log) : 0;
}

int run_leave_for(Recorder *recorder, Log *log, uint64_t target)
{
    Stamps *self = log->drawing.stamps;
    return self && self->run_target != target && self->runs < MAX_RUNS ? run_end(recorder, log) : 0;
}

static int is_ready(Recorder *recorder, Log *log)
{
    Stamps *self = log->drawing.stamps;
    int current = self && (self->is_armed || self->leased_frames > 0) ? is_current(self) : 0;
    if (current <= 0 || self->is_armed) return current;
    self->is_armed = recorder_now(recorder) < self->leased_until_ns && self->is_query(self->sentinel);
    return self->is_armed;
}

static int move_to(Recorder *recorder, Log *log, Stamps *self)
{
    int status = log->drawing.stamps == self ? 0 : run_end(recorder, log);
    Py_XSETREF(log->drawing.stamps, (Stamps *)Py_NewRef(self));
    return status;
}

/* Named after the function that drew, but for the last: that one takes in all further draws. */
static int start_run(Recorder *recorder, Log *log, uint64_t target)
{
    int is_last = log->drawing.stamps->runs >= MAX_RUNS - 1;
    PyObject *name = PyUnicode_FromString(is_last ? "(further passes)" : "");
    int32_t site = name ? recorder_caller_site(recorder, name, KIND_GPU) : NO_SITE;
    Py_XDECREF(name);
    if (site == NO_SITE) return -1;
    Stamps *self = log->drawing.stamps;
    int status = 0;
    if (!self->is_in_run && !self->depth) {
        self->is_in_run = 1;
        self->run_end = -1;
        self->run_target = target;
        self->runs++;
        status = begin(self, recorder, log, AUTOMATIC, site);
        self->is_in_run = status > 0;
        log->drawing.has_no_timer = status == 0;
    }
    self->run_is_ahead = self->is_in_run;
    return status < 0 ? -1 : 0;
}

/* Before a draw. */
int run_begin(Recorder *recorder, Log *log, uint64_t target)
{
    if (!recorder->start_run || log->drawing.has_no_timer) return 0;
    int ready = is_ready(recorder, log);
    if (ready < 0) return -1;
    Stamps *self = log->drawing.stamps;
    if (ready && self->is_in_run) {
        int has_paused = recorder_now(recorder) - self->drawn_ns > PAUSE_NS && !self->run_is_ahead;
        if ((has_paused ? run_end(recorder, log) : run_leave_for(recorder, log, target)) < 0) return -1;
    }
    if (ready && (self->is_in_run || self->depth)) { /* the game's own scopes take the place of runs */
        self->run_is_ahead = self->is_in_run;
        return 0;
    }

    if (!ready) {
        PyObject *found = PyObject_CallNoArgs(recorder->start_run);
        if (!found) return -1;
        ready = Py_IS_TYPE(found, &StampsType);
        int status = ready ? move_to(recorder, log, (Stamps *)found) : 0;
        Py_DECREF(found);
        log->drawing.has_no_timer = !ready;
        if (status < 0 || !ready) return status;
    }
    return start_run(recorder, log, target);
}

/* After a draw. Any draw may be the last of its run, and a stamp that came only when the run is
 * known to be over would take in the game's work since. So the end stamp is issued again. */
int run_extend(Recorder *recorder, Log *log)
{
    Stamps *self = log->drawing.stamps;
    if (!self || !self->run_is_ahead || !self->query_counter || self->restamps >= MAX_RESTAMPS ||
        is_current(self) <= 0)
        return PyErr_Occurred() ? -1 : 0;
    self->restamps++;
    self->drawn_ns = recorder_now(recorder);
    return stamp_run_end(self, recorder, log);
}

int queue_begin(Recorder *recorder, Log *log, uint64_t token, int32_t site, PyObject *encoder)
{
    Stamps *known = log->drawing.stamps;
    int is_own = encoder == BESIDE_THE_GAME;
    if (is_own && !(known && PyList_GET_SIZE(known->queries))) return 0;
    int status = encoder && !is_own ? 0 : is_ready(recorder, log);
    if (status < 0 || !recorder->find_queue || (is_own && !status)) return status;
    PyObject *queue = status ? Py_NewRef(log->drawing.stamps)
                             : PyObject_CallFunction(recorder->find_queue, "iO", site,
                                                     encoder ? encoder : Py_None);
    if (!queue) return -1;
    if (Py_IS_TYPE(queue, &StampsType)) {
        status = move_to(recorder, log, (Stamps *)queue) < 0 || run_end(recorder, log) < 0
                     ? -1
                     : begin((Stamps *)queue, recorder, log, token, site);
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

int queue_end(Recorder *recorder, Log *log, PyObject *queue, uint64_t token)
{
    if (!Py_IS_TYPE(queue, &StampsType)) {
        PyObject *result = PyObject_CallMethod(queue, "end", "K", (unsigned long long)token);
        Py_XDECREF(result);
        return result ? 0 : -1;
    }
    Stamps *self = (Stamps *)queue;
    int current = is_current(self), count = unwind(self, token);
    int gets_stamp = count && current > 0;
    self->dropped += gets_stamp ? count - 1 : count;
    return gets_stamp ? add_edge(self, recorder, log, NO_SITE) : Py_MIN(current, 0);
}

void queue_abandon(PyObject *queue, uint64_t token)
{
    if (Py_IS_TYPE(queue, &StampsType)) ((Stamps *)queue)->dropped += unwind((Stamps *)queue, token);
}

/* Ends the frame, on any thread: (queries, edges, tallies, dropped), or None. */
static PyObject *Stamps_take(Stamps *self, PyObject *Py_UNUSED(ignored))
{
    PyObject *fresh = PyList_New(0), *taken = fresh ? PyTuple_New(4) : NULL; /* these may collect */
    Py_ssize_t count = PyList_GET_SIZE(self->queries), dropped = self->dropped;
    if (self->is_armed && self->leased_frames > 0) self->leased_frames--;
    self->is_armed = 0;
    self->runs = self->restamps = 0;
    if (!taken || !(count || dropped)) {
        Py_XDECREF(fresh);
        if (taken) Py_SETREF(taken, Py_NewRef(Py_None));
        return taken;
    }
    if (self->is_in_run && self->run_end >= 0) self->is_in_run = self->run_is_ahead = 0;
    Py_ssize_t tallied = self->tallies ? count : 0;
    PyObject *parts[] = {
        self->queries,
        PyBytes_FromStringAndSize((char *)self->edges, count * (Py_ssize_t)sizeof(Edge)),
        PyBytes_FromStringAndSize((char *)self->tallies, tallied * (Py_ssize_t)sizeof(Tally)),
        PyLong_FromSsize_t(dropped),
    };
    self->queries = fresh;
    self->dropped = 0;
    for (int part = 0; part < 4; part++) PyTuple_SET_ITEM(taken, part, parts[part]);
    if (!parts[1] || !parts[2] || !parts[3]) Py_CLEAR(taken);
    return taken;
}

static PyObject *Stamps_lease(Stamps *self, PyObject *args)
{
    int frames;
    long long until_ns;
    unsigned long long is_query;
    unsigned int sentinel;
    if (!PyArg_ParseTuple(args, "iL(KI):lease", &frames, &until_ns, &is_query, &sentinel)) return NULL;
    self->leased_frames = is_query ? frames : 0;
    self->leased_until_ns = until_ns;
    self->is_query = (unsigned char(GL_CALL *)(unsigned int))(uintptr_t)is_query;
    self->sentinel = sentinel;
    return PyBool_FromLong(self->leased_frames > 0);
}

static PyObject *never_current(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(ignored))
{
    Py_RETURN_FALSE;
}

/* For a context that is gone, whose handle another may get. Nothing more is issued. */
static PyObject *Stamps_retire(Stamps *self, PyObject *Py_UNUSED(ignored))
{
    static PyMethodDef never = {"never_current", never_current, METH_NOARGS, NULL};
    PyObject *answer = PyCFunction_New(&never, NULL);
    if (!answer) return NULL;
    self->current_context = NULL;
    self->leased_frames = 0;
    self->is_armed = 0;
    Py_SETREF(self->is_current, answer);
    Py_RETURN_NONE;
}

static PyObject *Stamps_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *stamp, *current, *pool, *grow_pool;
    unsigned long long query_counter, current_context, context;
    if (!PyArg_ParseTuple(args, "OOO!O(KKK):Stamps", &stamp, &current, &PyList_Type, &pool,
                          &grow_pool, &query_counter, &current_context, &context))
        return NULL;
    Stamps *self = (Stamps *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->query_counter = (QueryCounter)(uintptr_t)query_counter;
    self->current_context = (void *(GL_CALL *)(void))(uintptr_t)current_context;
    self->context = (void *)(uintptr_t)context;
    self->stamp = Py_NewRef(stamp);
    self->is_current = Py_NewRef(current);
    self->pool = Py_NewRef(pool);
    self->grow_pool = Py_NewRef(grow_pool);
    if (!(self->queries = PyList_New(0))) Py_CLEAR(self);
    return (PyObject *)self;
}

static int Stamps_traverse(Stamps *self, visitproc visit, void *arg)
{
    Py_VISIT(self->stamp);
    Py_VISIT(self->is_current);
    Py_VISIT(self->grow_pool);
    return 0;
}

static void Stamps_dealloc(Stamps *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->stamp);
    Py_XDECREF(self->is_current);
    Py_XDECREF(self->grow_pool);
    Py_XDECREF(self->pool);
    Py_XDECREF(self->queries);
    PyMem_Free(self->edges);
    PyMem_Free(self->tallies);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Stamps_methods[] = {
    {"take", METHOD(Stamps_take), METH_NOARGS, NULL},
    {"lease", METHOD(Stamps_lease), METH_VARARGS, NULL},
    {"retire", METHOD(Stamps_retire), METH_NOARGS, NULL},
    {"resolve", METHOD(Stamps_resolve), METH_VARARGS, NULL},
    {"forget", METHOD(Stamps_forget), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef Stamps_members[] = {
    {"is_armed", T_BOOL, offsetof(Stamps, is_armed), 0, NULL},
    {"depth", T_INT, offsetof(Stamps, depth), READONLY, NULL},
    {"latest_ns", T_LONGLONG, offsetof(Stamps, latest_ns), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject StampsType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Stamps",
    .tp_basicsize = sizeof(Stamps),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = Stamps_new,
    .tp_traverse = (traverseproc)Stamps_traverse,
    .tp_dealloc = (destructor)Stamps_dealloc,
    .tp_methods = Stamps_methods,
    .tp_members = Stamps_members,
};

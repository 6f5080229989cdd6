/* Issues one GL context's timestamps, and keeps them until the frame ends. The GIL stays held.
 *
 * A call of Python may let another thread take() the frame. So no index is trusted across one
 * without a check, and an edge whose stamp went with that frame is refused by resolve(). */
#include "stamps.h"

#define ASKING_TRIES 16
#define MOST_ASKING_NS 2000

/* Returns the least time that it takes to ask for the current context. */
static int64_t time_asking(const Stamps *self)
{
    int64_t least_ns = INT64_MAX;
    for (int tries = 0; tries < ASKING_TRIES; tries++) {
        int64_t start_ns = real_now();
        self->current_context();
        int64_t took_ns = real_now() - start_ns;
        least_ns = Py_MIN(least_ns, took_ns);
    }
    return Py_MIN(least_ns, MOST_ASKING_NS);
}

/* Under GLX, asking makes a system call, and costs more than a stamp and its readback together.
 * Changing the context or the thread takes longer still, so neither has happened in less time. */
static int has_current_context(Stamps *self, int64_t real_ns)
{
    if ((uint64_t)(real_ns - self->current_at_ns) < (uint64_t)self->asking_ns) return 1;
    if (self->current_context() != self->context) return 0;
    self->current_at_ns = quick_now();
    return 1;
}

/* `real_ns` is the real clock's time, just read. */
int stamps_are_current_at(Stamps *self, int64_t real_ns)
{
    if (self->current_context) return has_current_context(self, real_ns);
    PyObject *answer = PyObject_CallNoArgs(self->is_current);
    int is_true = answer ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    return is_true;
}

/* Makes a new stamp the fresh one. `depth` is how many spans are open after it, and `now_ns` the
 * recorder's time, just read. Returns whether there was a query for it. */
int stamps_issue_at(Stamps *self, Recorder *recorder, int depth, int64_t now_ns)
{
    self->fresh = NO_STAMP;
    if (!PyList_GET_SIZE(self->pool)) {
        if (discard_result(PyObject_CallNoArgs(self->grow_pool)) < 0) return -1;
        now_ns = recorder_now(recorder);
    }
    Py_ssize_t free = PyList_GET_SIZE(self->pool);
    if (!free) return 0; /* grow_pool() has failed, and said so */
    PyObject *query = PyList_GET_ITEM(self->pool, free - 1);
    if (PyList_Append(self->queries, query) < 0) return -1;
    Py_SET_SIZE(self->pool, free - 1); /* its reference is now ours */
    self->fresh = PyList_GET_SIZE(self->queries) - 1;
    self->fresh_ns = now_ns;
    self->fresh_depth = depth;
    int status = 0;
    if (self->query_counter) {
        self->query_counter((unsigned int)PyLong_AsUnsignedLongMask(query), GL_TIMESTAMP);
        self->current_at_ns = quick_now();
    } else {
        status = discard_result(PyObject_CallFunction(self->stamp, "Oi", query, depth));
    }
    Py_DECREF(query);
    return status < 0 ? -1 : self->fresh != NO_STAMP;
}

/* Sees that there is a fresh stamp at which something may begin. Returns whether there is. */
int stamps_prepare_begin(Stamps *self, Recorder *recorder)
{
    /* After a stamp at depth 0, the chained timer is not running. */
    int serves = self->fresh != NO_STAMP && (self->query_counter || self->fresh_depth) &&
                 recorder_now(recorder) - self->fresh_ns < SHORT_GAP_NS;
    return serves ? 1 : stamps_issue(self, recorder, self->depth + 1);
}

static int make_room(Stamps *self, int is_counted)
{
    size_t count = (size_t)self->edge_count;
    if (self->edge_count < self->capacity && (self->tallies || !is_counted)) return 0;
    size_t capacity = Py_MAX((size_t)self->capacity, 2 * count + 16);
    Edge *edges = PyMem_Realloc(self->edges, capacity * sizeof(Edge));
    if (!edges) return PyErr_NoMemory(), -1;
    self->edges = edges;
    if (self->tallies || is_counted) {
        Tally *tallies = PyMem_Calloc(capacity, sizeof(Tally));
        if (!tallies) return PyErr_NoMemory(), -1;
        if (self->tallies) memcpy(tallies, self->tallies, count * sizeof(Tally));
        PyMem_Free(self->tallies);
        self->tallies = tallies;
    }
    self->capacity = (Py_ssize_t)capacity;
    return 0;
}

/* `self->depth` is already that after the edge. `tally` is read only for a counted edge. */
int stamps_add_edge(Stamps *self, Edge edge, const Tally *tally)
{
    if (edge.stamp == NO_STAMP) return self->dropped++, 0;
    if (make_room(self, edge.is_counted) < 0) return -1;
    int is_begin = edge.site != NO_SITE;
    edge.depth = is_begin ? self->depth - 1 : self->depth;
    if (edge.is_counted) self->tallies[self->edge_count] = *tally;
    else if (self->tallies) memset(&self->tallies[self->edge_count], 0, sizeof(Tally));
    self->edges[self->edge_count++] = edge;
    if (!is_begin) self->end_count++;
    if (!self->on_edge) return 0;
    PyObject *flag = is_begin ? Py_True : Py_False;
    return discard_result(PyObject_CallFunction(self->on_edge, "iO", self->depth, flag));
}

/* Returns whether the thread's last stamps are those of its context, and may be used. */
int stamps_are_ready(Recorder *recorder, Log *log, int64_t now_ns)
{
    Stamps *self = log->drawing.stamps;
    if (!self || !(self->is_armed || self->leased_frames > 0)) return 0;
    int current = stamps_are_current_at(self, real_ns_at(recorder, now_ns));
    if (current <= 0 || self->is_armed) return current;
    self->is_armed = now_ns < self->leased_until_ns && self->is_query(self->sentinel);
    return self->is_armed;
}

int stamps_move_to(Recorder *recorder, Log *log, Stamps *self)
{
    if (log->drawing.stamps == self) return 0;
    int status = run_end(recorder, log);
    Py_XSETREF(log->drawing.stamps, (Stamps *)Py_NewRef(self));
    return status;
}

static PyObject *packed(const void *items, Py_ssize_t count, size_t size)
{
    return PyBytes_FromStringAndSize(items, items ? count * (Py_ssize_t)size : 0);
}

/* Runs with the collector off, so that no Python code runs. */
static int hand_over(Stamps *self, PyObject **fields)
{
    PyObject *queries = PyList_New(0);
    if (!queries) return -1;
    fields[TAKEN_QUERIES] = self->queries;
    fields[TAKEN_EDGES] = packed(self->edges, self->edge_count, sizeof(Edge));
    fields[TAKEN_TALLIES] = packed(self->tallies, self->edge_count, sizeof(Tally));
    fields[TAKEN_DROPPED] = PyLong_FromSsize_t(self->dropped);
    fields[TAKEN_TAGS] = PyDict_GET_SIZE(self->tags) ? PyDict_Copy(self->tags) : Py_NewRef(Py_None);
    fields[TAKEN_DRAWS] = packed(self->draws, self->draw_count, sizeof(DetailedDraw));
    fields[TAKEN_UNTIMED_DRAWS] = PyLong_FromSsize_t(self->untimed_draws);
    self->queries = queries;
    if (PyDict_GET_SIZE(self->tags)) PyDict_Clear(self->tags);
    if (self->draws) PyMem_Free(self->draws);
    self->draws = NULL;
    self->edge_count = self->end_count = self->dropped = self->draw_count = self->untimed_draws = 0;
    return 1;
}

/* Ends the frame, on any thread. Returns whether it had stamps. If so, it has filled in the fields
 * of a Taken, for tuple_of(). */
int stamps_take(Stamps *self, PyObject **fields)
{
    if (self->is_armed && self->leased_frames > 0) self->leased_frames--;
    self->is_armed = 0;
    if (automatic_end_frame(self) < 0) return -1;
    self->fresh = NO_STAMP;
    if (!PyList_GET_SIZE(self->queries) && !self->dropped) return 0;
    int was_collecting = PyGC_Disable();
    int status = hand_over(self, fields);
    if (was_collecting) PyGC_Enable();
    return status;
}

static PyObject *Stamps_take(Stamps *self, PyObject *Py_UNUSED(ignored))
{
    PyObject *fields[FIELDS_OF_TAKEN];
    int status = stamps_take(self, fields);
    if (status <= 0) return status ? NULL : Py_NewRef(Py_None);
    return tuple_of(&PyTuple_Type, fields, FIELDS_OF_TAKEN);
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
    if (self->current_context) self->asking_ns = time_asking(self);
    self->stamp = Py_NewRef(stamp);
    self->is_current = Py_NewRef(current);
    self->pool = Py_NewRef(pool);
    self->grow_pool = Py_NewRef(grow_pool);
    self->fresh = NO_STAMP;
    self->automatic.frame = 1;
    if (!(self->queries = PyList_New(0)) || !(self->tags = PyDict_New())) Py_CLEAR(self);
    return (PyObject *)self;
}

static int Stamps_traverse(Stamps *self, visitproc visit, void *arg)
{
    Py_VISIT(self->stamp);
    Py_VISIT(self->is_current);
    Py_VISIT(self->grow_pool);
    Py_VISIT(self->on_edge);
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
    Py_XDECREF(self->tags);
    Py_XDECREF(self->on_edge);
    PyMem_Free(self->draws);
    PyMem_Free(self->edges);
    PyMem_Free(self->tallies);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Stamps_methods[] = {
    {"take", METHOD(Stamps_take), METH_NOARGS, NULL},
    {"retire", METHOD(Stamps_retire), METH_NOARGS, NULL},
    {"resolve", METHOD(Stamps_resolve), METH_VARARGS, NULL},
    {"forget", METHOD(Stamps_forget), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef Stamps_members[] = {
    {"is_armed", T_BOOL, offsetof(Stamps, is_armed), 0, NULL},
    {"is_detailed", T_BOOL, offsetof(Stamps, is_detailed), 0, NULL},
    {"on_edge", T_OBJECT_EX, offsetof(Stamps, on_edge), 0, NULL},
    {"depth", T_INT, offsetof(Stamps, depth), READONLY, NULL},
    {"latest_ns", T_LONGLONG, offsetof(Stamps, latest_ns), READONLY, NULL},
    {"largest_correction_ns", T_LONGLONG, offsetof(Stamps, largest_correction_ns), READONLY, NULL},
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

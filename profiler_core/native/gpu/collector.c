/* An ordinary frame's GPU work: it takes the frame's stamps, and every few frames reads those that
 * have finished. gpu/queues.py grants the lease for this, and does all that is not ordinary. */
#include "stamps.h"

#define GL_QUERY_BUFFER_BINDING 0x9193
#define FIELDS_OF_TAKEN 7

/* With cold caches, asking the driver costs ten times what each frame in the answer does. */
#define POLL_PERIOD_NS 95000000

/* The fields of a Lease in gpu/timer.py. The objects are borrowed from it. */
typedef struct {
    Stamps *stamps;
    PyObject *in_flight, *track, *calibration, *closed;
    PyTypeObject *batch_type, *block_type;
    int bits, latency;
    long long until_ns, grace_ns;
    GetQueryObject get_query_object;
    void(GL_CALL *get_integers)(unsigned int, int *); /* NULL without query buffers */
} Terms;

typedef struct {
    PyObject_HEAD
    Recorder *recorder;
    PyObject *close_frame, *after_frame, *collect; /* Python's */
    PyObject *without_work; /* the ClosedFrame of a frame with no stamps. NULL with no lease */
    PyObject *lease;        /* NULL also for a game that has no timer */
    Terms terms;
    int64_t next_poll_ns;
} Collector;

static PyObject *append_name, *popleft_name;

static PyObject *Collector_end_lease(Collector *self, PyObject *Py_UNUSED(ignored))
{
    if (self->lease) self->terms.stamps->leased_frames = 0;
    Py_CLEAR(self->without_work);
    Py_CLEAR(self->lease);
    Py_RETURN_NONE;
}

/* Lets the stamps arm themselves until the next poll. */
static int rest(Collector *self, int64_t now_ns)
{
    const Terms *terms = &self->terms;
    Py_ssize_t awaited = PyObject_Length(terms->in_flight);
    terms->stamps->leased_frames = (int)Py_MAX(terms->latency - awaited, 0);
    terms->stamps->leased_until_ns = now_ns + terms->grace_ns;
    self->next_poll_ns = now_ns + POLL_PERIOD_NS;
    return awaited < 0 ? -1 : 0;
}

static int read_terms(PyObject *lease, Terms *terms)
{
    unsigned long long is_query, get_query_object, get_integers;
    unsigned int sentinel;
    if (!PyArg_Parse(lease, "(O!OO!O!OO!O!iiLL(KIKK))", &StampsType, &terms->stamps, &terms->in_flight,
                     &PyTuple_Type, &terms->track, &PyTuple_Type, &terms->calibration, &terms->closed,
                     &PyType_Type, &terms->batch_type, &PyType_Type, &terms->block_type, &terms->bits,
                     &terms->latency, &terms->until_ns, &terms->grace_ns, &is_query, &sentinel,
                     &get_query_object, &get_integers))
        return -1;
    if (!is_query || !get_query_object || !terms->stamps->current_context || terms->bits < 1 ||
        terms->bits > 64 || !PyTuple_GET_SIZE(terms->track) || !PyType_IsSubtype(terms->batch_type, &PyTuple_Type) ||
        !PyType_IsSubtype(terms->block_type, &PyTuple_Type)) {
        PyErr_SetString(PyExc_ValueError, "a malformed lease");
        return -1;
    }
    terms->stamps->is_query = (unsigned char(GL_CALL *)(unsigned int))(uintptr_t)is_query;
    terms->stamps->sentinel = sentinel;
    terms->get_query_object = (GetQueryObject)(uintptr_t)get_query_object;
    terms->get_integers = (void(GL_CALL *)(unsigned int, int *))(uintptr_t)get_integers;
    return 0;
}

static PyObject *Collector_lease(Collector *self, PyObject *args)
{
    PyObject *without_work, *lease;
    long long now_ns;
    Terms terms;
    if (!PyArg_ParseTuple(args, "OLO:lease", &without_work, &now_ns, &lease)) return NULL;
    if (lease != Py_None && !PyTuple_Check(lease)) return PyErr_Format(PyExc_TypeError, "expected a Lease");
    if (lease != Py_None && read_terms(lease, &terms) < 0) return NULL;
    Py_DECREF(Collector_end_lease(self, NULL));
    Py_XSETREF(self->without_work, Py_NewRef(without_work));
    if (lease == Py_None) Py_RETURN_NONE;
    self->terms = terms;
    Py_XSETREF(self->lease, Py_NewRef(lease));
    return rest(self, now_ns) < 0 ? NULL : Py_NewRef(Py_None);
}

/* Puts the frame's stamps in flight, as a Batch. Returns whether there were any. */
static int send_off(const Terms *terms, PyObject *number)
{
    PyObject *taken = Stamps_take(terms->stamps, NULL);
    if (!taken || taken == Py_None) return Py_XDECREF(taken), taken ? 0 : -1;
    PyObject *fields[2 + FIELDS_OF_TAKEN] = {Py_NewRef(number), Py_NewRef(terms->calibration)};
    for (int index = 0; index < FIELDS_OF_TAKEN; index++) fields[2 + index] = Py_NewRef(PyTuple_GET_ITEM(taken, index));
    PyObject *batch = tuple_of(terms->batch_type, fields, 2 + FIELDS_OF_TAKEN);
    PyObject *result = batch ? PyObject_CallMethodOneArg(terms->in_flight, append_name, batch) : NULL;
    Py_XDECREF(result);
    Py_XDECREF(batch);
    Py_DECREF(taken);
    return result ? 1 : -1;
}

static PyObject *Collector_close_frame(Collector *self, PyObject *number)
{
    if (!self->without_work) return PyObject_CallOneArg(self->close_frame, number);
    if (!self->lease) return Py_NewRef(self->without_work);
    int was_collecting = PyGC_Disable(); /* a finaliser could end the lease */
    int status = send_off(&self->terms, number);
    if (was_collecting) PyGC_Enable();
    return status < 0 ? NULL : Py_NewRef(status ? self->terms.closed : self->without_work);
}

static PyObject *Collector_after_frame(Collector *self, PyObject *argument)
{
    if (self->without_work && !self->lease) Py_RETURN_NONE;
    int64_t now_ns = PyLong_AsLongLong(argument);
    if (now_ns == -1 && PyErr_Occurred()) return NULL;
    if (self->lease && now_ns < self->terms.until_ns) {
        if (now_ns < self->next_poll_ns && self->terms.stamps->leased_frames) Py_RETURN_NONE;
        int has_work = PyObject_IsTrue(self->terms.in_flight);
        PyObject *result = has_work > 0 ? PyObject_CallNoArgs(self->collect) : NULL;
        if (has_work && !result) return NULL;
        Py_XDECREF(result);
        if (self->lease) return rest(self, now_ns) < 0 ? NULL : Py_NewRef(Py_None);
    }
    return PyObject_CallOneArg(self->after_frame, argument);
}

/* Returns whether the queries can be read on this thread just now, with no more ado. */
static int may_read(Collector *self)
{
    const Stamps *stamps = self->terms.stamps;
    const Log *log = recorder_known_log(self->recorder);
    if ((log && log->drawing.suspended) || !stamps->current_context ||
        stamps->current_context() != stamps->context || !stamps->is_query(stamps->sentinel))
        return 0;
    int query_buffer = 0;
    if (self->terms.get_integers) self->terms.get_integers(GL_QUERY_BUFFER_BINDING, &query_buffer);
    return !query_buffer;
}

/* The fields of a Batch in gpu/timer.py, borrowed. */
typedef struct {
    PyObject *frame, *queries, *tags;
    Calibration calibration;
    Taken taken;
    Py_ssize_t dropped, untimed_draws;
} InFlight;

static int read_batch(PyObject *batch, InFlight *fields)
{
    PyObject *edges, *tallies, *draws;
    if (!PyArg_ParseTuple(batch, "O(LK)O!SSnOSn", &fields->frame, &fields->calibration.cpu_ns,
                          &fields->calibration.gpu_ticks, &PyList_Type, &fields->queries, &edges, &tallies,
                          &fields->dropped, &fields->tags, &draws, &fields->untimed_draws))
        return -1;
    return taken_from(&fields->taken, edges, tallies, draws, PyList_GET_SIZE(fields->queries));
}

/* Returns a Delivery, given the fields of a Resolved. */
static PyObject *delivery_of(const Terms *terms, const InFlight *batch, PyObject *resolved, int64_t follows_ns)
{
    PyObject *records, *submissions, *counts, *draws;
    long long earliest_ns, latest_ns = terms->stamps->latest_ns;
    int is_whole;
    if (!PyArg_ParseTuple(resolved, "SSSLpS", &records, &submissions, &counts, &earliest_ns, &is_whole, &draws))
        return NULL;
    if (!PyBytes_GET_SIZE(records)) earliest_ns = latest_ns = batch->calibration.cpu_ns;
    PyObject *fields[FIELDS_OF_BLOCK] = {
        [OF_BLOCK_TRACK] = Py_NewRef(terms->track),
        [OF_BLOCK_RECORDS] = Py_NewRef(records),
        [OF_BLOCK_EARLIEST_NS] = PyLong_FromLongLong(earliest_ns),
        [OF_BLOCK_LATEST_NS] = PyLong_FromLongLong(latest_ns),
        [OF_BLOCK_TAGS] = Py_NewRef(is_whole ? batch->tags : Py_None),
        [OF_BLOCK_OPEN] = PyTuple_New(0),
        [OF_BLOCK_SUBMISSIONS] = Py_NewRef(submissions),
        [OF_BLOCK_DROPPED] = PyLong_FromLong(0),
        [OF_BLOCK_FOLLOWS_NS] = PyLong_FromLongLong(follows_ns),
        [OF_BLOCK_CPU_NS] = PyLong_FromLong(-1),
        [OF_BLOCK_COUNTS] = Py_NewRef(counts),
    };
    PyObject *block = tuple_of(terms->block_type, fields, FIELDS_OF_BLOCK);
    return Py_BuildValue("OONO", batch->frame, PyTuple_GET_ITEM(terms->track, OF_TRACK_NUMBER), block, draws);
}

typedef enum { FAILED = -1, DELIVERED, UNFINISHED, UNUSUAL } Progress;

static Progress resolve(const Terms *terms, const InFlight *batch, uint64_t *ticks, PyObject *deliveries)
{
    Stamps *stamps = terms->stamps;
    int status = queries_read(terms->get_query_object, batch->queries, ticks);
    if (status <= 0) return status ? FAILED : UNFINISHED;
    if (!ticks[0]) return UNUSUAL; /* some drivers give nothing else */
    int64_t follows_ns = stamps->latest_ns;
    PyObject *resolved = stamps_resolve(stamps, &batch->taken, ticks, terms->bits, batch->calibration);
    if (!resolved || resolved == Py_None) return Py_XDECREF(resolved), resolved ? UNUSUAL : FAILED;
    PyObject *delivery = delivery_of(terms, batch, resolved, follows_ns);
    Py_DECREF(resolved);
    status = delivery ? PyList_Append(deliveries, delivery) : -1;
    Py_XDECREF(delivery);
    return status < 0 ? FAILED : DELIVERED;
}

static Progress collect_batch(const Terms *terms, PyObject *oldest, PyObject *deliveries)
{
    InFlight batch;
    if (read_batch(oldest, &batch) < 0) return FAILED;
    if (batch.dropped || batch.untimed_draws || batch.taken.draw_count || !batch.taken.stamp_count) return UNUSUAL;
    uint64_t *ticks = PyMem_New(uint64_t, batch.taken.stamp_count);
    if (!ticks) return PyErr_NoMemory(), FAILED;
    Progress progress = resolve(terms, &batch, ticks, deliveries);
    PyMem_Free(ticks);
    if (progress != DELIVERED) return progress;
    PyObject *popped = PyObject_CallMethodNoArgs(terms->in_flight, popleft_name);
    Py_XDECREF(popped);
    int is_freed = popped && PyList_SetSlice(terms->stamps->pool, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, batch.queries) == 0;
    return is_freed ? DELIVERED : FAILED;
}

/* Returns the fields of a Delivery for each finished frame. What is unusual ends the lease. */
static PyObject *Collector_collect(Collector *self, PyObject *Py_UNUSED(ignored))
{
    int was_collecting = PyGC_Disable(); /* so that no Python code runs */
    PyObject *deliveries = PyList_New(0);
    Progress progress = !deliveries ? FAILED : self->lease && may_read(self) ? DELIVERED : UNUSUAL;
    while (progress == DELIVERED && PyObject_Length(self->terms.in_flight) > 0) {
        PyObject *oldest = PySequence_GetItem(self->terms.in_flight, 0);
        progress = oldest ? collect_batch(&self->terms, oldest, deliveries) : FAILED;
        Py_XDECREF(oldest);
    }
    if (was_collecting) PyGC_Enable();
    if (progress == FAILED || progress == UNUSUAL) Py_DECREF(Collector_end_lease(self, NULL));
    if (PyErr_Occurred()) Py_CLEAR(deliveries);
    return deliveries;
}

static PyObject *Collector_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *recorder, *close_frame, *after_frame, *collect;
    if (!PyArg_ParseTuple(args, "O!OOO:Collector", &RecorderType, &recorder, &close_frame, &after_frame, &collect) ||
        (!append_name && !(append_name = PyUnicode_InternFromString("append"))) ||
        (!popleft_name && !(popleft_name = PyUnicode_InternFromString("popleft"))))
        return NULL;
    Collector *self = (Collector *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    self->close_frame = Py_NewRef(close_frame);
    self->after_frame = Py_NewRef(after_frame);
    self->collect = Py_NewRef(collect);
    return (PyObject *)self;
}

static int Collector_traverse(Collector *self, visitproc visit, void *arg)
{
    Py_VISIT(self->recorder);
    Py_VISIT(self->close_frame);
    Py_VISIT(self->after_frame);
    Py_VISIT(self->collect);
    Py_VISIT(self->without_work);
    Py_VISIT(self->lease);
    return 0;
}

static void Collector_dealloc(Collector *self)
{
    PyObject_GC_UnTrack(self);
    Py_DECREF(Collector_end_lease(self, NULL));
    Py_DECREF(self->recorder);
    Py_DECREF(self->close_frame);
    Py_DECREF(self->after_frame);
    Py_DECREF(self->collect);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Collector_methods[] = {
    {"close_frame", METHOD(Collector_close_frame), METH_O, NULL},
    {"after_frame", METHOD(Collector_after_frame), METH_O, NULL},
    {"collect", METHOD(Collector_collect), METH_NOARGS, NULL},
    {"lease", METHOD(Collector_lease), METH_VARARGS, NULL},
    {"end_lease", METHOD(Collector_end_lease), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject CollectorType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Collector",
    .tp_basicsize = sizeof(Collector),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = Collector_new,
    .tp_traverse = (traverseproc)Collector_traverse,
    .tp_dealloc = (destructor)Collector_dealloc,
    .tp_methods = Collector_methods,
};

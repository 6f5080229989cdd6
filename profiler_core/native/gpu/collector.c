/* An ordinary frame's GPU work: it takes the frame's stamps, and every few frames reads those that
 * have finished. gpu/queues.py grants the lease for this, and does all that is not ordinary. */
#include "stamps.h"

#define GL_QUERY_BUFFER_BINDING 0x9193

/* With cold caches, asking the driver costs ten times what each frame in the answer does. */
#define POLL_PERIOD_NS 125000000
#define MANY_QUERIES 256 /* but so many in flight would themselves fall out of the caches */

enum { BATCH_FRAME, BATCH_CALIBRATION, BATCH_TAKEN, FIELDS_OF_BATCH = BATCH_TAKEN + FIELDS_OF_TAKEN };

/* The fields of a Lease in gpu/timer.py. The objects are borrowed from it. */
typedef struct {
    Stamps *stamps;
    PyObject *in_flight, *launch, *land; /* a deque, its append() and its popleft() */
    PyObject *track, *calibration, *closed, *renew;
    PyTypeObject *batch_type, *block_type;
    int bits, latency;
    long long until_ns, grace_ns;
    GetQueryObject get_query_object;
    void(GL_CALL *get_integers)(unsigned int, int *); /* NULL without query buffers */
} Terms;

typedef struct {
    PyObject_HEAD
    Recorder *recorder;
    PyObject *close_frame, *after_frame; /* Python's */
    PyObject *settle;
    PyObject *without_work; /* the ClosedFrame of a frame with no stamps. NULL with no lease */
    PyObject *lease;        /* NULL also for a game that has no timer */
    Terms terms;
    int64_t next_poll_ns;
    Py_ssize_t sent_queries; /* since the last poll */
    char is_expiring; /* it has just polled, so Python has only to renew the lease */
} Collector;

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
    self->sent_queries = 0;
    self->next_poll_ns = Py_MIN(now_ns + POLL_PERIOD_NS, terms->until_ns);
    return awaited < 0 ? -1 : 0;
}

static int read_terms(PyObject *lease, Terms *terms)
{
    unsigned long long is_query, get_query_object, get_integers;
    unsigned int sentinel;
    if (!PyArg_Parse(lease, "(O!OOOO!O!OOO!O!iiLL(KIKK))", &StampsType, &terms->stamps, &terms->in_flight,
                     &terms->launch, &terms->land,
                     &PyTuple_Type, &terms->track, &PyTuple_Type, &terms->calibration, &terms->closed,
                     &terms->renew, &PyType_Type, &terms->batch_type, &PyType_Type, &terms->block_type, &terms->bits,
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
    self->is_expiring = 0;
    Py_XSETREF(self->lease, Py_NewRef(lease));
    return rest(self, now_ns) < 0 ? NULL : Py_NewRef(Py_None);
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

/* Returns the fields of a Delivery, and takes the references of `resolved`. */
static PyObject *delivery_of(const Terms *terms, PyObject *batch, Resolved resolved, int64_t follows_ns)
{
    PyObject *tags = PyTuple_GET_ITEM(batch, BATCH_TAKEN + TAKEN_TAGS);
    PyObject *calibrated = PyTuple_GET_ITEM(PyTuple_GET_ITEM(batch, BATCH_CALIBRATION), 0);
    int is_empty = resolved.records && !PyBytes_GET_SIZE(resolved.records);
    PyObject *block[FIELDS_OF_BLOCK] = {
        [OF_BLOCK_TRACK] = Py_NewRef(terms->track),
        [OF_BLOCK_RECORDS] = resolved.records,
        [OF_BLOCK_EARLIEST_NS] = is_empty ? Py_NewRef(calibrated) : PyLong_FromLongLong(resolved.earliest_ns),
        [OF_BLOCK_LATEST_NS] = is_empty ? Py_NewRef(calibrated) : PyLong_FromLongLong(terms->stamps->latest_ns),
        [OF_BLOCK_TAGS] = Py_NewRef(resolved.is_whole ? tags : Py_None),
        [OF_BLOCK_OPEN] = PyTuple_New(0),
        [OF_BLOCK_SUBMISSIONS] = resolved.submissions,
        [OF_BLOCK_DROPPED] = PyLong_FromLong(0),
        [OF_BLOCK_FOLLOWS_NS] = PyLong_FromLongLong(follows_ns),
        [OF_BLOCK_CPU_NS] = PyLong_FromLong(-1),
        [OF_BLOCK_COUNTS] = resolved.counts,
    };
    PyObject *delivery[FIELDS_OF_DELIVERY] = {
        [DELIVERY_FRAME] = Py_NewRef(PyTuple_GET_ITEM(batch, BATCH_FRAME)),
        [DELIVERY_TRACK] = Py_NewRef(PyTuple_GET_ITEM(terms->track, OF_TRACK_NUMBER)),
        [DELIVERY_BLOCK] = tuple_of(terms->block_type, block, FIELDS_OF_BLOCK),
        [DELIVERY_DRAWS] = resolved.draws,
    };
    return tuple_of(&PyTuple_Type, delivery, FIELDS_OF_DELIVERY);
}

typedef enum { FAILED = -1, DELIVERED, UNFINISHED, UNUSUAL } Progress;

static Progress resolve(const Terms *terms, PyObject *batch, const Taken *taken, uint64_t *ticks, PyObject *deliveries)
{
    PyObject *clocks = PyTuple_GET_ITEM(batch, BATCH_CALIBRATION);
    Calibration calibration = {PyLong_AsLongLong(PyTuple_GET_ITEM(clocks, 0)),
                               PyLong_AsUnsignedLongLongMask(PyTuple_GET_ITEM(clocks, 1))};
    if (PyErr_Occurred()) return FAILED;
    int status = queries_read(terms->get_query_object, PyTuple_GET_ITEM(batch, BATCH_TAKEN + TAKEN_QUERIES), ticks);
    if (status <= 0) return status ? FAILED : UNFINISHED;
    if (!ticks[0]) return UNUSUAL; /* some drivers give nothing else */
    int64_t follows_ns = terms->stamps->latest_ns;
    Resolved resolved;
    status = stamps_resolve(terms->stamps, taken, ticks, terms->bits, calibration, &resolved);
    if (status <= 0) return status ? FAILED : UNUSUAL;
    PyObject *delivery = delivery_of(terms, batch, resolved, follows_ns);
    status = delivery ? PyList_Append(deliveries, delivery) : -1;
    Py_XDECREF(delivery);
    return status < 0 ? FAILED : DELIVERED;
}

static Progress collect_batch(const Terms *terms, PyObject *batch, PyObject *deliveries)
{
    if (!is_tuple_of(batch, FIELDS_OF_BATCH) || !is_tuple_of(PyTuple_GET_ITEM(batch, BATCH_CALIBRATION), 2)) return UNUSUAL;
    PyObject **fields = &PyTuple_GET_ITEM(batch, BATCH_TAKEN), *queries = fields[TAKEN_QUERIES];
    if (!PyList_Check(queries) || !PyList_GET_SIZE(queries) || PyObject_IsTrue(fields[TAKEN_DROPPED]) ||
        PyObject_IsTrue(fields[TAKEN_DRAWS]) || PyObject_IsTrue(fields[TAKEN_UNTIMED_DRAWS]))
        return UNUSUAL;
    Taken taken;
    if (taken_from(&taken, fields[TAKEN_EDGES], fields[TAKEN_TALLIES], fields[TAKEN_DRAWS], PyList_GET_SIZE(queries)) < 0)
        return FAILED;
    uint64_t *ticks = PyMem_New(uint64_t, taken.stamp_count);
    if (!ticks) return PyErr_NoMemory(), FAILED;
    Progress progress = resolve(terms, batch, &taken, ticks, deliveries);
    PyMem_Free(ticks);
    if (progress != DELIVERED) return progress;
    int is_freed = discard_result(PyObject_CallNoArgs(terms->land)) == 0 &&
                   PyList_SetSlice(terms->stamps->pool, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, queries) == 0;
    return is_freed ? DELIVERED : FAILED;
}

/* Delivers each finished frame. What is unusual ends the lease, as anything that hears of them may. */
static int collect(Collector *self)
{
    int was_collecting = PyGC_Disable(); /* so that no Python code runs */
    PyObject *deliveries = PyList_New(0);
    Progress progress = !deliveries ? FAILED : may_read(self) ? DELIVERED : UNUSUAL;
    while (progress == DELIVERED && PyObject_Length(self->terms.in_flight) > 0) {
        PyObject *oldest = PySequence_GetItem(self->terms.in_flight, 0);
        progress = oldest ? collect_batch(&self->terms, oldest, deliveries) : FAILED;
        Py_XDECREF(oldest);
    }
    if (was_collecting) PyGC_Enable();
    if (progress == FAILED || progress == UNUSUAL) Py_DECREF(Collector_end_lease(self, NULL));
    int status = PyErr_Occurred() ? -1
                                  : discard_result(PyObject_Vectorcall(self->settle, PySequence_Fast_ITEMS(deliveries),
                                                                       (size_t)PyList_GET_SIZE(deliveries), NULL));
    Py_XDECREF(deliveries);
    return status;
}

/* Puts the frame's stamps in flight, as a Batch. Returns whether there were any. */
static int send_off(const Terms *terms, PyObject *number)
{
    PyObject *fields[FIELDS_OF_BATCH];
    int status = stamps_take(terms->stamps, fields + BATCH_TAKEN);
    if (status <= 0) return status;
    fields[BATCH_FRAME] = Py_NewRef(number);
    fields[BATCH_CALIBRATION] = Py_NewRef(terms->calibration);
    PyObject *batch = tuple_of(terms->batch_type, fields, FIELDS_OF_BATCH);
    status = batch ? discard_result(PyObject_CallOneArg(terms->launch, batch)) : -1;
    Py_XDECREF(batch);
    return status < 0 ? -1 : 1;
}

/* The caller holds the profiler's lock, inside a Boundary. */
static PyObject *Collector_close_frame(Collector *self, PyObject *number)
{
    int64_t now_ns = self->lease ? recorder_now(self->recorder) : 0;
    int is_due = self->lease && (now_ns >= self->next_poll_ns || self->terms.stamps->leased_frames <= 1 ||
                                 self->sent_queries >= MANY_QUERIES);
    if (is_due && PyObject_Length(self->terms.in_flight) > 0 && collect(self) < 0) return NULL;
    if (!self->without_work) return PyObject_CallOneArg(self->close_frame, number);
    if (!self->lease) return Py_NewRef(self->without_work);
    Py_ssize_t queries = PyList_GET_SIZE(self->terms.stamps->queries);
    int was_collecting = PyGC_Disable(); /* a finaliser could end the lease */
    int status = send_off(&self->terms, number);
    if (was_collecting) PyGC_Enable();
    if (status < 0 || (is_due && rest(self, now_ns) < 0)) return NULL;
    self->sent_queries += queries;
    self->is_expiring = is_due && now_ns >= self->terms.until_ns;
    return Py_NewRef(status ? self->terms.closed : self->without_work);
}

static PyObject *Collector_after_frame(Collector *self, PyObject *now_ns)
{
    if (!self->lease) return self->without_work ? Py_NewRef(Py_None) : PyObject_CallOneArg(self->after_frame, now_ns);
    int has_frames = self->terms.stamps->leased_frames > 0;
    if (has_frames && !self->is_expiring) Py_RETURN_NONE;
    PyObject *python = Py_NewRef(has_frames && may_read(self) ? self->terms.renew : self->after_frame);
    PyObject *result = PyObject_CallOneArg(python, now_ns);
    Py_DECREF(python);
    return result;
}

static PyObject *Collector_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *recorder, *close_frame, *after_frame, *settle;
    if (!PyArg_ParseTuple(args, "O!OOO:Collector", &RecorderType, &recorder, &close_frame, &after_frame, &settle))
        return NULL;
    Collector *self = (Collector *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->recorder = (Recorder *)Py_NewRef(recorder);
    self->close_frame = Py_NewRef(close_frame);
    self->after_frame = Py_NewRef(after_frame);
    self->settle = Py_NewRef(settle);
    return (PyObject *)self;
}

static int Collector_traverse(Collector *self, visitproc visit, void *arg)
{
    Py_VISIT(self->recorder);
    Py_VISIT(self->close_frame);
    Py_VISIT(self->after_frame);
    Py_VISIT(self->settle);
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
    Py_DECREF(self->settle);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Collector_methods[] = {
    {"close_frame", METHOD(Collector_close_frame), METH_O, NULL},
    {"after_frame", METHOD(Collector_after_frame), METH_O, NULL},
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

/* The ordinary cases of gpu/pending_frames.py: a frame with no GPU work goes straight on, and one
 * with a single queue waits its turn. The rest goes to the Python there. */
#include "stamps.h"

typedef struct {
    PyObject_HEAD
    PyObject *parts; /* the arguments, from which the rest is borrowed */
    PyObject *frames, *append, *popleft, *listeners, *report, *replace, *ready;
    PyObject *kinds, *add, *deliver;
    Py_ssize_t most_pending;
} Settler;

static int is_zero(PyObject *record, int field) { return PyObject_Not(PyTuple_GET_ITEM(record, field)) == 1; }

static int call_with(PyObject *function, PyObject *frame)
{
    return discard_result(PyObject_CallOneArg(function, frame));
}

static int tell_listeners(Settler *self, PyObject *frame)
{
    if (!PyList_GET_SIZE(self->listeners)) return 0;
    PyObject *listeners = PyList_AsTuple(self->listeners); /* one may leave when it is told */
    int status = listeners ? 0 : -1;
    for (Py_ssize_t index = 0; !status && index < PyTuple_GET_SIZE(listeners); index++)
        status = call_with(PyTuple_GET_ITEM(listeners, index), frame);
    Py_XDECREF(listeners);
    return status;
}

static PyObject *Settler_add(Settler *self, PyObject *frame)
{
    Py_ssize_t pending = PyObject_Length(self->frames);
    if (pending < 0) return NULL;
    if (!is_tuple_of(frame, FIELDS_OF_FRAME) || pending >= self->most_pending || !is_zero(frame, OF_FRAME_GPU_OUTCOME))
        return PyObject_CallOneArg(self->add, frame);
    if (pending || !is_zero(frame, OF_FRAME_GPU_AWAITED)) return PyObject_CallOneArg(self->append, frame);
    return tell_listeners(self, frame) < 0 ? NULL : Py_NewRef(Py_None);
}

/* Returns whether `delivery` is all that `frame` awaits, and has nothing unusual. */
static int completes(PyObject *delivery, PyObject *frame)
{
    if (!is_tuple_of(delivery, FIELDS_OF_DELIVERY) || !is_tuple_of(frame, FIELDS_OF_FRAME)) return 0;
    PyObject *block = PyTuple_GET_ITEM(delivery, DELIVERY_BLOCK);
    PyObject *awaited = PyTuple_GET_ITEM(frame, OF_FRAME_GPU_AWAITED);
    return is_tuple_of(block, FIELDS_OF_BLOCK) && is_zero(block, OF_BLOCK_DROPPED) && is_zero(delivery, DELIVERY_DRAWS) &&
           PyBytes_Check(PyTuple_GET_ITEM(block, OF_BLOCK_RECORDS)) &&
           is_tuple_of(awaited, 1) && is_zero(frame, OF_FRAME_GPU_OUTCOME) &&
           PyObject_RichCompareBool(PyTuple_GET_ITEM(delivery, DELIVERY_FRAME), PyTuple_GET_ITEM(frame, OF_FRAME_NUMBER), Py_EQ) == 1 &&
           PyObject_RichCompareBool(PyTuple_GET_ITEM(delivery, DELIVERY_TRACK), PyTuple_GET_ITEM(awaited, 0), Py_EQ) == 1;
}

static PyObject *busy_ns_of(Settler *self, PyObject *block)
{
    PyObject *records = PyTuple_GET_ITEM(block, OF_BLOCK_RECORDS);
    int64_t follows_ns = PyLong_AsLongLong(PyTuple_GET_ITEM(block, OF_BLOCK_FOLLOWS_NS)), times_ns[KINDS] = {0};
    if (PyErr_Occurred()) return NULL;
    sum_kind_times(records, self->kinds, 1 << KIND_GPU, follows_ns, times_ns);
    return PyLong_FromLongLong(times_ns[KIND_GPU]);
}

/* As Frame.with_gpu(), for a frame that is ready. */
static PyObject *with_gpu(Settler *self, PyObject *frame, PyObject *blocks, PyObject *busy_ns)
{
    PyObject *fields[FIELDS_OF_FRAME] = {
        [OF_FRAME_BLOCKS] = blocks, [OF_FRAME_GPU_OUTCOME] = self->ready, [OF_FRAME_GPU_BUSY_NS] = busy_ns};
    for (int index = 0; index < FIELDS_OF_FRAME; index++)
        fields[index] = Py_NewRef(fields[index] ? fields[index] : PyTuple_GET_ITEM(frame, index));
    Py_SETREF(fields[OF_FRAME_GPU_AWAITED], PyTuple_New(0));
    return tuple_of(Py_TYPE(frame), fields, FIELDS_OF_FRAME);
}

/* Gives the oldest frame its one block, and passes it on. */
static int settle(Settler *self, PyObject *frame, PyObject *block)
{
    PyObject *busy_ns = busy_ns_of(self, block);
    PyObject *gpu_blocks = busy_ns ? PyTuple_Pack(1, block) : NULL;
    PyObject *blocks = gpu_blocks ? PySequence_Concat(PyTuple_GET_ITEM(frame, OF_FRAME_BLOCKS), gpu_blocks) : NULL;
    PyObject *whole = blocks ? with_gpu(self, frame, blocks, busy_ns) : NULL;
    PyObject *reported = whole ? with_gpu(self, frame, gpu_blocks, busy_ns) : NULL;
    int has_failed = !reported || call_with(self->replace, whole) < 0 ||
                     discard_result(PyObject_CallNoArgs(self->popleft)) < 0 ||
                     call_with(self->report, reported) < 0 || tell_listeners(self, whole) < 0;
    Py_XDECREF(reported);
    Py_XDECREF(whole);
    Py_XDECREF(blocks);
    Py_XDECREF(gpu_blocks);
    Py_XDECREF(busy_ns);
    return has_failed ? -1 : 0;
}

static PyObject *Settler_deliver(Settler *self, PyObject *const *deliveries, Py_ssize_t count)
{
    for (Py_ssize_t done = 0;; done++) {
        Py_ssize_t pending = PyObject_Length(self->frames);
        if (!pending) Py_RETURN_NONE;
        PyObject *oldest = pending > 0 ? PySequence_GetItem(self->frames, 0) : NULL;
        if (!oldest) return NULL;
        int is_next = done < count && completes(deliveries[done], oldest);
        int status = is_next ? settle(self, oldest, PyTuple_GET_ITEM(deliveries[done], DELIVERY_BLOCK)) : 0;
        int is_waiting = is_tuple_of(oldest, FIELDS_OF_FRAME) && !is_zero(oldest, OF_FRAME_GPU_AWAITED);
        Py_DECREF(oldest);
        if (status < 0) return NULL;
        if (done == count && is_waiting) Py_RETURN_NONE;
        if (!is_next) return PyObject_Vectorcall(self->deliver, deliveries + done, (size_t)(count - done), NULL);
    }
}

static PyObject *Settler_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Settler made = {0};
    if (!PyArg_ParseTuple(args, "OOOnO!OOOYOO:Settler", &made.frames, &made.append, &made.popleft,
                          &made.most_pending, &PyList_Type, &made.listeners, &made.report, &made.replace,
                          &made.ready, &made.kinds, &made.add, &made.deliver))
        return NULL;
    Settler *self = (Settler *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    made.ob_base = self->ob_base;
    made.parts = Py_NewRef(args);
    *self = made;
    return (PyObject *)self;
}

static int Settler_traverse(Settler *self, visitproc visit, void *arg)
{
    Py_VISIT(self->parts);
    return 0;
}

static void Settler_dealloc(Settler *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->parts);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Settler_methods[] = {
    {"add", METHOD(Settler_add), METH_O, NULL},
    {"deliver", METHOD(Settler_deliver), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject SettlerType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Settler",
    .tp_basicsize = sizeof(Settler),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = Settler_new,
    .tp_traverse = (traverseproc)Settler_traverse,
    .tp_dealloc = (destructor)Settler_dealloc,
    .tp_methods = Settler_methods,
};

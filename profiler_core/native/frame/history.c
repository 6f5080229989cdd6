/* History.append() and replace() of live/history.py, where no hitch and no limit of bytes is involved. */
#include "frame.h"

#define SLOTS(X)                               \
    X(FRAMES, "=frames")                       \
    X(PUSH, "=frames.append")                  \
    X(POP, "=frames.popleft")                  \
    X(SUMMARIES, "=summaries")                 \
    X(BUDGETS, "=_budgets")                    \
    X(LISTENERS, "=replace_listeners")         \
    X(APPEND_ANY, "=append_any")               \
    X(REPLACE_ANY, "=replace_any")             \
    X(SIZE_BYTES, "size_bytes")                \
    X(MAX_FRAMES, "max_frames")                \
    X(MAX_BYTES, "max_bytes")                  \
    X(LATEST_HITCH, "_latest_hitch")

enum { SLOTS(SLOT_NAME) SLOT_COUNT };
static const char *const PATHS[] = {SLOTS(SLOT_PATH)};

typedef struct {
    PyObject_HEAD
    Slot slots[SLOT_COUNT];
} HistoryWriter;

#define GET(name) slot_get(self->slots[name])
#define NUMBER(name) slot_int(self->slots[name])

static int64_t number_of(PyObject *frame) { return PyLong_AsLongLong(PyTuple_GET_ITEM(frame, OF_FRAME_NUMBER)); }

static int count_budget(HistoryWriter *self, PyObject *frame, long change)
{
    PyObject *budget = PyObject_CallMethod(PyTuple_GET_ITEM(frame, OF_FRAME_COLUMNS), "get", "si", BUDGET_COLUMN, 0);
    if (!budget) return -1;
    PyObject *before = PyDict_GetItemWithError(GET(BUDGETS), budget);
    long count = (before ? PyLong_AsLong(before) : 0) + change;
    PyObject *after = PyErr_Occurred() ? NULL : PyLong_FromLong(count);
    int status = !after ? -1 : count ? PyDict_SetItem(GET(BUDGETS), budget, after) : PyDict_DelItem(GET(BUDGETS), budget);
    Py_XDECREF(after);
    Py_DECREF(budget);
    return status;
}

static int write_summary(HistoryWriter *self, PyObject *frame, Py_ssize_t position)
{
    Py_ssize_t end = (position + 1) * SUMMARY_BYTES;
    if (end > PyByteArray_GET_SIZE(GET(SUMMARIES)) && PyByteArray_Resize(GET(SUMMARIES), end) < 0) return -1;
    return frame_summarise(frame, PyByteArray_AS_STRING(GET(SUMMARIES)) + end - SUMMARY_BYTES);
}

/* Puts `frame` in place of the oldest. Frames that share their columns have the same budget. */
static int evict_for(HistoryWriter *self, PyObject *frame, int64_t *size)
{
    PyObject *oldest = PyObject_CallNoArgs(GET(POP));
    Py_ssize_t freed = oldest ? frame_bytes(oldest) : -1;
    int status = freed < 0 ? -1 : PySequence_DelSlice(GET(SUMMARIES), 0, SUMMARY_BYTES);
    if (!status && PyTuple_GET_ITEM(oldest, OF_FRAME_COLUMNS) != PyTuple_GET_ITEM(frame, OF_FRAME_COLUMNS))
        status = count_budget(self, frame, 1) < 0 ? -1 : count_budget(self, oldest, -1);
    *size -= freed;
    Py_XDECREF(oldest);
    return status;
}

static PyObject *HistoryWriter_append(HistoryWriter *self, PyObject *frame)
{
    Py_ssize_t added = frame_bytes(frame);
    if (added < 0) return NULL;
    Py_ssize_t count = PyObject_Length(GET(FRAMES));
    int64_t size = NUMBER(SIZE_BYTES) + added, most = NUMBER(MAX_FRAMES), most_bytes = NUMBER(MAX_BYTES);
    if (PyErr_Occurred()) return NULL;
    if (PyTuple_GET_ITEM(frame, OF_FRAME_IS_HITCH) != Py_False || count > most || size > most_bytes)
        return PyObject_CallOneArg(GET(APPEND_ANY), frame);
    if (write_summary(self, frame, count) < 0 || discard_result(PyObject_CallOneArg(GET(PUSH), frame)) < 0) return NULL;
    if ((count < most ? count_budget(self, frame, 1) : evict_for(self, frame, &size)) < 0) return NULL;
    slot_put(self->slots[SIZE_BYTES], PyLong_FromLongLong(size));
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* Returns the frame at a position, or NULL if there is none. */
static PyObject *frame_at(HistoryWriter *self, int64_t position, Py_ssize_t count)
{
    PyObject *frame = 0 <= position && position < count ? PySequence_GetItem(GET(FRAMES), (Py_ssize_t)position) : NULL;
    if (frame && !(PyTuple_Check(frame) && PyTuple_GET_SIZE(frame) == FIELDS_OF_FRAME)) Py_CLEAR(frame);
    return frame;
}

static PyObject *HistoryWriter_replace(HistoryWriter *self, PyObject *frame)
{
    Py_ssize_t size = frame_bytes(frame);
    if (size < 0) return NULL;
    Py_ssize_t count = PyObject_Length(GET(FRAMES));
    PyObject *newest = frame_at(self, count - 1, count);
    int64_t number = number_of(frame), position = newest ? count - 1 - (number_of(newest) - number) : -1;
    PyObject *old = frame_at(self, position, count), *result = NULL;
    if (!old || number_of(old) != number || number <= NUMBER(LATEST_HITCH) || PyList_Size(GET(LISTENERS))) {
        if (!PyErr_Occurred()) result = PyObject_CallOneArg(GET(REPLACE_ANY), frame);
    } else if (write_summary(self, frame, (Py_ssize_t)position) == 0 &&
               PySequence_SetItem(GET(FRAMES), (Py_ssize_t)position, frame) == 0) {
        slot_put(self->slots[SIZE_BYTES], PyLong_FromLongLong(NUMBER(SIZE_BYTES) + size - frame_bytes(old)));
        if (!PyErr_Occurred()) result = Py_NewRef(Py_None);
    }
    Py_XDECREF(old);
    Py_XDECREF(newest);
    return result;
}

static PyObject *HistoryWriter_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *history;
    if (!PyArg_ParseTuple(args, "O:HistoryWriter", &history)) return NULL;
    HistoryWriter *self = (HistoryWriter *)type->tp_alloc(type, 0);
    if (self && slots_bind(self->slots, PATHS, SLOT_COUNT, history) < 0) Py_CLEAR(self);
    if (self && !PyByteArray_Check(GET(SUMMARIES))) {
        PyErr_SetString(PyExc_TypeError, "summaries must be a bytearray");
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static int HistoryWriter_traverse(HistoryWriter *self, visitproc visit, void *arg)
{
    return slots_traverse(self->slots, SLOT_COUNT, visit, arg);
}

static void HistoryWriter_dealloc(HistoryWriter *self)
{
    PyObject_GC_UnTrack(self);
    slots_release(self->slots, SLOT_COUNT);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef HistoryWriter_methods[] = {
    {"append", METHOD(HistoryWriter_append), METH_O, NULL},
    {"replace", METHOD(HistoryWriter_replace), METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject HistoryWriterType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.HistoryWriter",
    .tp_basicsize = sizeof(HistoryWriter),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = HistoryWriter_new,
    .tp_traverse = (traverseproc)HistoryWriter_traverse,
    .tp_dealloc = (destructor)HistoryWriter_dealloc,
    .tp_methods = HistoryWriter_methods,
};

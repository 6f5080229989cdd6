/* Frame.summary() and Frame.size_bytes of model/frames.py, which the history needs of each frame.
 * A fault sets an exception and yields 0, so each function checks once, at its end. */
#include "native.h"

static int is_record(PyObject *object, Py_ssize_t fields)
{
    if (PyTuple_Check(object) && PyTuple_GET_SIZE(object) == fields) return 1;
    PyErr_SetString(PyExc_TypeError, "expected a Frame, with a tuple of Blocks");
    return 0;
}

/* Returns the frame's blocks, borrowed, or NULL if it is no frame. */
static PyObject *blocks_of(PyObject *frame)
{
    if (!is_record(frame, FIELDS_OF_FRAME)) return NULL;
    PyObject *blocks = PyTuple_GET_ITEM(frame, OF_FRAME_BLOCKS);
    Py_ssize_t count = PyTuple_Check(blocks) ? PyTuple_GET_SIZE(blocks) : -1;
    if (!is_record(blocks, count)) return NULL;
    for (Py_ssize_t index = 0; index < count; index++) {
        if (!is_record(PyTuple_GET_ITEM(blocks, index), FIELDS_OF_BLOCK)) return NULL;
    }
    return blocks;
}

static int64_t number(PyObject *record, int field)
{
    return PyErr_Occurred() ? 0 : PyLong_AsLongLong(PyTuple_GET_ITEM(record, field));
}

static Py_ssize_t length(PyObject *record, int field)
{
    PyObject *value = PyTuple_GET_ITEM(record, field);
    return value == Py_None || PyErr_Occurred() ? 0 : PyObject_Length(value);
}

/* Writes SUMMARY_BYTES bytes. Returns -1 on error. */
int frame_summarise(PyObject *frame, char *record)
{
    PyObject *blocks = blocks_of(frame);
    if (!blocks) return -1;
    int64_t start_ns = number(frame, OF_FRAME_START_NS), end_ns = number(frame, OF_FRAME_END_NS);
    int64_t wait_ns = number(frame, OF_FRAME_WAIT_NS), overlay_ns = number(frame, OF_FRAME_OVERLAY_NS);
    int64_t cpu_ns = number(frame, OF_FRAME_CPU_NS), earliest_ns = start_ns, latest_ns = end_ns;
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(blocks); index++) {
        PyObject *block = PyTuple_GET_ITEM(blocks, index);
        int64_t first_ns = number(block, OF_BLOCK_EARLIEST_NS), last_ns = number(block, OF_BLOCK_LATEST_NS);
        earliest_ns = Py_MIN(earliest_ns, first_ns);
        latest_ns = Py_MAX(latest_ns, last_ns);
    }
    int64_t awake_ns = end_ns - start_ns - wait_ns, off_cpu_ns = awake_ns - cpu_ns;
    int64_t summary[SUMMARY_BYTES / sizeof(int64_t)] = {
        number(frame, OF_FRAME_NUMBER),
        start_ns,
        end_ns,
        wait_ns,
        overlay_ns,
        length(frame, OF_FRAME_GPU_AWAITED) ? GPU_STATUS_PENDING : number(frame, OF_FRAME_GPU_OUTCOME),
        number(frame, OF_FRAME_GPU_BUSY_NS),
        earliest_ns,
        latest_ns,
        cpu_ns >= 0 && off_cpu_ns > 0 ? Py_MIN(off_cpu_ns, awake_ns - overlay_ns) : 0,
        number(frame, OF_FRAME_IS_HITCH),
    };
    memcpy(record, summary, sizeof(summary));
    return PyErr_Occurred() ? -1 : 0;
}

PyObject *frame_summary(PyObject *Py_UNUSED(module), PyObject *frame)
{
    char record[SUMMARY_BYTES];
    return frame_summarise(frame, record) < 0 ? NULL : PyBytes_FromStringAndSize(record, sizeof(record));
}

static Py_ssize_t attached_bytes(PyObject *frame)
{
    if (length(frame, OF_FRAME_ATTACHMENTS) <= 0) return 0;
    PyObject *values = PyMapping_Values(PyTuple_GET_ITEM(frame, OF_FRAME_ATTACHMENTS));
    Py_ssize_t size = 0;
    for (Py_ssize_t index = 0; !PyErr_Occurred() && index < PyList_GET_SIZE(values); index++)
        size += PyObject_Length(PyList_GET_ITEM(values, index));
    Py_XDECREF(values);
    return size;
}

/* Returns the size, or -1 on error. */
Py_ssize_t frame_bytes(PyObject *frame)
{
    PyObject *blocks = blocks_of(frame);
    if (!blocks) return -1;
    Py_ssize_t size = FRAME_BYTES + length(frame, OF_FRAME_LEVELS) + length(frame, OF_FRAME_READINGS) +
                      length(frame, OF_FRAME_MARKS) + length(frame, OF_FRAME_COLUMNS) * COLUMN_BYTES +
                      attached_bytes(frame);
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(blocks); index++) {
        PyObject *block = PyTuple_GET_ITEM(blocks, index);
        size += length(block, OF_BLOCK_RECORDS) + length(block, OF_BLOCK_SUBMISSIONS) +
                length(block, OF_BLOCK_COUNTS) + length(block, OF_BLOCK_TAGS) * TAGS_BYTES +
                length(block, OF_BLOCK_OPEN) * OPEN_SPAN_BYTES;
    }
    return PyErr_Occurred() ? -1 : size;
}

PyObject *frame_size(PyObject *Py_UNUSED(module), PyObject *frame)
{
    Py_ssize_t size = frame_bytes(frame);
    return size < 0 ? NULL : PyLong_FromSsize_t(size);
}

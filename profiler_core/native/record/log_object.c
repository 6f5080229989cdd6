/* A thread's log as Python reads it. log.c writes it. */
#include "native.h"

/* Returns a tuple of `type`. It takes the references in `items`; a NULL among them is an error. */
PyObject *tuple_of(PyTypeObject *type, PyObject **items, int count)
{
    PyObject *tuple = new_tuple_of(type, count);
    int is_whole = tuple != NULL;
    for (int index = 0; index < count; index++) {
        if (!items[index]) is_whole = 0;
        if (tuple) PyTuple_SET_ITEM(tuple, index, items[index]);
        else Py_XDECREF(items[index]);
    }
    if (!is_whole) Py_CLEAR(tuple);
    return tuple;
}

static PyObject *copy_of_tags(PyObject *tags) { return tags ? PyDict_Copy(tags) : Py_NewRef(Py_None); }

PyObject *log_tags(const Log *log) { return copy_of_tags(PyDict_GET_SIZE(log->tags) ? log->tags : NULL); }

int64_t log_latest_ns(const Log *log)
{
    int64_t latest_ns = log->count ? log->spans[log->count - 1].end_ns : INT64_MIN;
    for (int index = 0; index < log->open_count; index++) latest_ns = Py_MAX(latest_ns, log->open[index].start_ns);
    return latest_ns;
}

/* Returns whether every open span is an ordinary scope's. */
int log_is_plain(const Log *log)
{
    for (int index = 0; index < log->open_count; index++) {
        if (log->open[index].name || log->open[index].depth == SILENT) return 0;
    }
    return 1;
}

/* Returns a tuple of OpenSpan. The collector must be off, so that nothing else can touch the log meanwhile. */
PyObject *log_open_spans(const Log *log)
{
    PyObject *open = PyTuple_New(log->open_count);
    for (int index = 0; open && index < log->open_count; index++) {
        const OpenSpan *entry = &log->open[index];
        PyObject *fields[] = {
            PyLong_FromLongLong(entry->start_ns), PyLong_FromLong(entry->site),
            PyLong_FromLong(entry->depth),        copy_of_tags(entry->tags),
            PyLong_FromUnsignedLongLong(entry->token), PyBool_FromLong(entry->name != NULL),
        };
        PyObject *item = tuple_of(log->open_span_type, fields, 6);
        if (item) PyTuple_SET_ITEM(open, index, item);
        else Py_CLEAR(open);
    }
    return open;
}

/* Returns LogContents. */
static PyObject *read_log(Log *log)
{
    PyObject *contents[] = {
        log_records(log), PyLong_FromLongLong(log->earliest_ns), PyLong_FromLongLong(log_latest_ns(log)),
        log_tags(log),    log_open_spans(log),                   PyLong_FromSsize_t(log->dropped),
        PyBool_FromLong(log_is_plain(log)),
    };
    return tuple_of(log->contents_type, contents, 7);
}

static PyObject *Log_peek(Log *log, PyObject *Py_UNUSED(ignored))
{
    if (!log->count && !log->open_count && !log->dropped) Py_RETURN_NONE;
    int was_collecting = PyGC_Disable();
    PyObject *contents = read_log(log);
    if (was_collecting) PyGC_Enable();
    return contents;
}

static PyObject *Log_take(Log *log, PyObject *Py_UNUSED(ignored))
{
    PyObject *contents = Log_peek(log, NULL);
    if (contents) log_empty(log);
    return contents;
}

static PyObject *Log_discard(Log *log, PyObject *argument)
{
    uint64_t token = PyLong_AsUnsignedLongLong(argument);
    if (PyErr_Occurred()) return NULL;
    log_discard(log, token);
    log->unseen_begins = 0; /* they leaked along with it */
    Py_RETURN_NONE;
}

static PyObject *Log_innermost_tags(Log *log, PyObject *Py_UNUSED(ignored))
{
    PyObject *fresh = PyDict_New(); /* first: it may run finalisers */
    if (!fresh) return NULL;
    OpenSpan *entry = log->open_count ? &log->open[log->open_count - 1] : NULL;
    /* A detached scope may be suspended in another task: the running one is on the stack.
     * An automatic span takes tags only where the game has no scope open. */
    for (int index = log->open_count - 1, is_settled = 0; index >= 0; index--) {
        OpenSpan *candidate = &log->open[index];
        if (candidate->depth == DETACHED) continue;
        if (span_rank(candidate) || !is_settled) entry = candidate;
        if (span_rank(candidate)) break;
        is_settled = 1;
    }
    if (entry && !entry->tags && PyDict_GET_SIZE(log->tags) < MAX_TAGGED)
        entry->tags = Py_NewRef(fresh);
    Py_DECREF(fresh);
    return Py_NewRef(entry && entry->tags ? entry->tags : Py_None);
}

static PyObject *Log_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Py_ssize_t limit;
    PyTypeObject *open_span_type, *contents_type;
    if (!PyArg_ParseTuple(args, "nO!O!:Log", &limit, &PyType_Type, &open_span_type, &PyType_Type,
                          &contents_type))
        return NULL;
    if (!PyType_IsSubtype(open_span_type, &PyTuple_Type) ||
        !PyType_IsSubtype(contents_type, &PyTuple_Type))
        return PyErr_Format(PyExc_TypeError, "open spans and contents must be tuples");
    Log *log = (Log *)type->tp_alloc(type, 0);
    if (!log) return NULL;
    log->limit = limit;
    log->open_span_type = (PyTypeObject *)Py_NewRef(open_span_type);
    log->contents_type = (PyTypeObject *)Py_NewRef(contents_type);
    log->earliest_ns = INT64_MAX;
    for (int lane = 0; lane < MAX_DEPTH; lane++) log->lane_end_ns[lane] = INT64_MIN;
    if (!(log->tags = PyDict_New())) Py_CLEAR(log);
    return (PyObject *)log;
}

static void Log_dealloc(Log *log)
{
    while (log->open_count) log_discard(log, log->open[log->open_count - 1].token);
    Py_XDECREF(log->tags);
    Py_XDECREF(log->open_span_type);
    Py_XDECREF(log->contents_type);
    Py_XDECREF(log->drawing.stamps);
    PyMem_Free(log->open);
    Py_XDECREF(log->buffer);
    Py_TYPE(log)->tp_free(log);
}

/* Returns the running totals, or None from a thread that has counted nothing. */
static PyObject *Log_tally(Log *log, PyObject *Py_UNUSED(ignored))
{
    if (!log->drawing.is_counting) Py_RETURN_NONE;
    return PyBytes_FromStringAndSize((char *)&log->drawing.tally, sizeof(Tally));
}

/* Returns the counts since the last call, or None from a thread that has counted nothing. */
PyObject *Log_take_counts(Log *log, PyObject *Py_UNUSED(ignored))
{
    Drawing *drawing = &log->drawing;
    if (!drawing->is_counting) Py_RETURN_NONE;
    int64_t counts[STATISTICS];
    tally_subtract(counts, &drawing->tally, &drawing->tally_before_frame);
    drawing->tally_before_frame = drawing->tally;
    return PyBytes_FromStringAndSize((char *)counts, sizeof(counts));
}

static PyMemberDef Log_members[] = {
    {"track", T_LONGLONG, offsetof(Log, track), 0, NULL},
    {"suspended", T_INT, offsetof(Log, drawing.suspended), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyMethodDef Log_methods[] = {
    {"take_counts", METHOD(Log_take_counts), METH_NOARGS, NULL},
    {"tally", METHOD(Log_tally), METH_NOARGS, NULL},
    {"peek", METHOD(Log_peek), METH_NOARGS, NULL},
    {"take", METHOD(Log_take), METH_NOARGS, NULL},
    {"discard", METHOD(Log_discard), METH_O, NULL},
    {"innermost_tags", METHOD(Log_innermost_tags), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject LogType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Log",
    .tp_basicsize = sizeof(Log),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = Log_new,
    .tp_dealloc = (destructor)Log_dealloc,
    .tp_methods = Log_methods,
    .tp_members = Log_members,
};

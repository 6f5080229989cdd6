/* Sets aside the open spans of a greenlet while others run, so that each turn is a span. */
#include "native.h"

/* Takes a recorder and a number. Ends this thread's open spans but for that many outermost ones,
 * and returns them for resume_spans(). */
PyObject *suspend_spans(PyObject *Py_UNUSED(module), PyObject *args)
{
    Recorder *recorder;
    int kept;
    if (!PyArg_ParseTuple(args, "O!i", &RecorderType, &recorder, &kept)) return NULL;
    int64_t now_ns = recorder_now(recorder);
    PyObject *spans = PyList_New(0);
    Log *log = recorder_known_log(recorder);
    int was_collecting = PyGC_Disable(); /* so that nothing else can touch the log */
    while (spans && log && log->open_count > Py_MAX(kept, 0)) {
        OpenSpan *entry = &log->open[log->open_count - 1];
        PyObject *span = Py_BuildValue(
            "KiONO", (unsigned long long)entry->token, (int)entry->site, entry->name ? entry->name : Py_None,
            entry->tags ? PyDict_Copy(entry->tags) : Py_NewRef(Py_None), entry->queue ? entry->queue : Py_None);
        if (span && PyList_Append(spans, span) == 0) {
            Py_CLEAR(entry->queue); /* its time on the GPU goes on */
            log_close(log, log->open_count - 1, now_ns);
        } else {
            Py_CLEAR(spans);
        }
        Py_XDECREF(span);
    }
    if (was_collecting) PyGC_Enable();
    return spans;
}

/* Opens those spans again, the tracer's only if asked. Returns how many were open before. */
PyObject *resume_spans(PyObject *Py_UNUSED(module), PyObject *args)
{
    Recorder *recorder;
    PyObject *spans;
    int is_traced;
    if (!PyArg_ParseTuple(args, "O!O!p", &RecorderType, &recorder, &PyList_Type, &spans, &is_traced))
        return NULL;
    int64_t now_ns = recorder_now(recorder);
    Log *log = recorder_known_log(recorder);
    int kept = log ? log->open_count : 0;
    for (Py_ssize_t index = PyList_GET_SIZE(spans) - 1; log && index >= 0; index--) {
        unsigned long long token;
        int site;
        PyObject *name, *tags, *queue;
        if (!PyArg_Parse(PyList_GET_ITEM(spans, index), "(KiOOO)", &token, &site, &name, &tags, &queue))
            return NULL;
        if (token & AUTOMATIC && !is_traced) continue;
        if (!log_open(log, token, site, name == Py_None ? NULL : name, now_ns)) break;
        OpenSpan *entry = &log->open[log->open_count - 1];
        if (tags != Py_None) entry->tags = Py_NewRef(tags);
        if (queue != Py_None) entry->queue = Py_NewRef(queue);
    }
    return PyLong_FromLong(kept);
}

/* The splits of some frames, of a history that keeps moving, and their recent means. */
#include "split/split.h"

/* Splits `count` of the sequence `frames`, from `first` on, as one pool of samples. */
static int split_run(PyObject *frames, Py_ssize_t first, Py_ssize_t count, PyObject *part_of_site,
                     Split *splits, PyObject *sample_parts)
{
    if (PyByteArray_GET_SIZE(part_of_site) != MAX_SITES)
        return PyErr_SetString(PyExc_ValueError, "expected a part for each site"), -1;
    Evidence *found = PyMem_Malloc((size_t)count * sizeof(Evidence));
    int status = found ? 0 : (PyErr_NoMemory(), -1);
    for (Py_ssize_t index = 0; !status && index < count; index++) {
        PyObject *frame = PySequence_GetItem(frames, first + index);
        const char *parts = PyByteArray_AS_STRING(part_of_site);
        status = frame ? gather_evidence(frame, parts, &found[index], sample_parts) : -1;
        Py_XDECREF(frame);
    }
    if (!status) take_out_waits(found, count, splits);
    PyMem_Free(found);
    return status;
}

PyObject *split_frames(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *frames, *part_of_site, *sample_parts;
    if (!PyArg_ParseTuple(args, "OYY:split_frames", &frames, &part_of_site, &sample_parts)) return NULL;
    Py_ssize_t count = PySequence_Size(frames);
    PyObject *rows = count < 0 ? NULL : PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(Split));
    if (rows && split_run(frames, 0, count, part_of_site, (Split *)PyBytes_AS_STRING(rows), sample_parts) < 0)
        Py_CLEAR(rows);
    return rows;
}

static int is_split_of(const Split *split, const FrameSummary *frame)
{
    int64_t total_ns = 0;
    for (int part = 0; part < PARTS; part++) total_ns += split->part_ns[part];
    return split->start_ns == frame->start_ns && total_ns == frame->end_ns - frame->start_ns;
}

PyObject *roll_split(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *summaries, *frames, *part_of_site, *known;
    if (!PyArg_ParseTuple(args, "SOYS:roll_split", &summaries, &frames, &part_of_site, &known)) return NULL;
    const FrameSummary *table = (const FrameSummary *)PyBytes_AS_STRING(summaries);
    const Split *old = (const Split *)PyBytes_AS_STRING(known);
    const Split *old_end = old + (size_t)PyBytes_GET_SIZE(known) / sizeof(Split);
    Py_ssize_t count = PyBytes_GET_SIZE(summaries) / (Py_ssize_t)sizeof(FrameSummary), unknown = 0;
    PyObject *rows = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(Split));
    for (Py_ssize_t index = 0; rows && index <= count; index++) {
        Split *splits = (Split *)PyBytes_AS_STRING(rows);
        while (index < count && old < old_end && old->start_ns < table[index].start_ns) old++;
        int is_known = index < count && old < old_end && is_split_of(old, &table[index]);
        if (is_known) splits[index] = *old;
        if (unknown && (is_known || index == count || unknown == POOLED_FRAMES)) {
            Py_ssize_t first = index - unknown;
            if (split_run(frames, first, unknown, part_of_site, splits + first, NULL) < 0) Py_CLEAR(rows);
            unknown = 0;
        }
        if (!is_known) unknown++;
    }
    return rows;
}

/* Returns the fields of layout.trail.Trail that are about the last `recent_ns`. */
PyObject *recent_means(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *summaries, *rows;
    long long recent_ns;
    if (!PyArg_ParseTuple(args, "SSL:recent_means", &summaries, &rows, &recent_ns)) return NULL;
    const FrameSummary *table = (const FrameSummary *)PyBytes_AS_STRING(summaries);
    const Split *splits = (const Split *)PyBytes_AS_STRING(rows);
    size_t stop = (size_t)PyBytes_GET_SIZE(summaries) / sizeof(FrameSummary), first = stop - 1;
    if (!stop || (size_t)PyBytes_GET_SIZE(rows) != stop * sizeof(Split))
        return PyErr_Format(PyExc_ValueError, "expected some frames, and a split for each");
    while (first && table[first - 1].number && table[first - 1].start_ns >= table[stop - 1].end_ns - recent_ns)
        first--;

    double frame_ns = 0, gpu_ns = 0, timed = 0, count = (double)(stop - first), parts_ns[PARTS] = {0};
    long long hitch = -1;
    for (size_t index = first; index < stop; index++) {
        frame_ns += (double)(table[index].end_ns - table[index].start_ns);
        for (int part = 0; part < PARTS; part++) parts_ns[part] += (double)splits[index].part_ns[part];
        if (table[index].is_hitch) hitch = table[index].number;
        if (table[index].gpu_status != GPU_STATUS_READY) continue;
        gpu_ns += (double)table[index].gpu_busy_ns;
        timed++;
    }
    PyObject *parts = PyTuple_New(PARTS);
    for (int part = 0; parts && part < PARTS; part++) {
        PyObject *mean = PyFloat_FromDouble(parts_ns[part] / count);
        if (mean) PyTuple_SET_ITEM(parts, part, mean);
        else Py_CLEAR(parts);
    }
    PyObject *gpu = timed ? PyFloat_FromDouble(gpu_ns / timed) : Py_NewRef(Py_None);
    return Py_BuildValue("dNNL", frame_ns / count, gpu, parts, hitch);
}

/* Hands the sampler's results to Python. This is all that the game's thread does for them. */
#include "sampler.h"

PyObject *raise_system_error(int error)
{
#ifdef _WIN32
    return PyErr_SetFromWindowsErr(error);
#else
    errno = error;
    return PyErr_SetFromErrno(PyExc_OSError);
#endif
}

/* Returns the track of a thread, or -1 on error. */
static long track_of(PyObject *tracks, uint64_t native_id)
{
    PyObject *key = PyLong_FromUnsignedLongLong(native_id);
    PyObject *track = key ? PyObject_GetItem(tracks, key) : NULL;
    long number = track ? PyLong_AsLong(track) : -1;
    Py_XDECREF(key);
    Py_XDECREF(track);
    return number;
}

/* Returns the samples as Python's SAMPLE records. */
static PyObject *pack(const Sample *samples, int count, PyObject *tracks)
{
    struct {
        int64_t time_ns;
        uint32_t weight_us, stack, track;
        uint16_t holder, activity;
    } record;
    PyObject *packed = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(record));
    long track = 0;
    for (int index = 0; packed && index < count; index++) {
        const Sample *sample = &samples[index];
        if (!index || sample->thread != sample[-1].thread) track = track_of(tracks, sample->thread);
        long holder = sample->holder && track >= 0 ? track_of(tracks, sample->holder) : 0;
        record.time_ns = sample->time_ns;
        record.weight_us = (uint32_t)Py_MIN((sample->weight_ns + 500) / 1000, UINT32_MAX);
        record.stack = (uint32_t)sample->stack;
        record.track = (uint32_t)track;
        record.holder = holder <= UINT16_MAX ? (uint16_t)holder : 0;
        record.activity = sample->activity;
        if (track < 0 || holder < 0) Py_CLEAR(packed);
        else memcpy(PyBytes_AS_STRING(packed) + (size_t)index * sizeof(record), &record, sizeof(record));
    }
    return packed;
}

/* Keeps the samples after `since_ns`, and cuts short a wait from long before. Returns their count. */
static int keep_since(Sample *samples, int count, int64_t since_ns)
{
    int kept = 0;
    for (Sample *sample = samples; sample < samples + count; sample++) {
        int64_t room_ns = sample->time_ns - since_ns;
        if (!sample->is_thinned && sample->weight_ns > room_ns + LONGEST_GAP_NS)
            sample->weight_ns = room_ns;
        if (room_ns > 0) samples[kept++] = *sample;
    }
    return kept;
}

/* Returns the samples between two times, packed. `has_news` is whether news() has anything to say. */
PyObject *sampler_read(Sampler *self, int64_t since_ns, int64_t until_ns, PyObject *tracks, int forgets,
                       int *has_news)
{
    if (worker_is_inherited(self->worker)) return PyBytes_FromStringAndSize(NULL, 0);
    Backlog *backlog = &self->space->backlog;
    uint64_t serial = thread_serial(PyThreadState_Get());
    if (self->reader_serial != serial) self->reader = PyThread_get_thread_native_id(); /* a system call */
    self->reader_serial = serial;
    Sample few[64];
    worker_lock(self->worker);
    size_t size = (size_t)(backlog->count + backlog->slots_used) * sizeof(Sample);
    Sample *samples = size <= sizeof(few) ? few : malloc(size);
    int count = samples ? backlog_copy(backlog, until_ns, self->reader, samples) : 0;
    if (forgets) backlog_forget(backlog, until_ns);
    *has_news = self->published_functions + self->published_nodes != self->told_rows || backlog->lost || self->error;
    worker_unlock(self->worker);
    if (!samples) return PyErr_NoMemory();
    PyObject *packed = pack(samples, keep_since(samples, count, since_ns), tracks);
    if (samples != few) free(samples);
    return packed;
}

PyObject *Sampler_peek(Sampler *self, PyObject *args)
{
    long long since_ns, until_ns;
    PyObject *tracks;
    int has_news;
    if (!PyArg_ParseTuple(args, "LLO:peek", &since_ns, &until_ns, &tracks)) return NULL;
    return sampler_read(self, since_ns, until_ns, tracks, 0, &has_news);
}

static PyObject *text_object(Text text)
{
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text.characters, text.length);
}

static PyObject *function_row(const Stacks *stacks, int32_t row)
{
    const SampledFunction *function = &stacks->functions[row];
    return Py_BuildValue("NNiK", text_object(function->name), text_object(function->file),
                         function->first_line, (unsigned long long)function->globals);
}

static PyObject *node_row(const Stacks *stacks, int32_t row)
{
    const Place *place = &stacks->nodes[row].place;
    return Py_BuildValue("iiiiii", stacks->nodes[row].parent, place->function, Py_MAX(place->line, 0),
                         place->column, place->end_column, place->is_calling);
}

static PyObject *rows(const Stacks *stacks, PyObject *(*make)(const Stacks *, int32_t),
                      int32_t first, int32_t stop)
{
    PyObject *list = PyList_New(0);
    for (int32_t row = first; list && row < stop; row++) {
        PyObject *cells = make(stacks, row);
        if (!cells || PyList_Append(list, cells) < 0) Py_CLEAR(list);
        Py_XDECREF(cells);
    }
    return list;
}

/* Returns the functions and nodes from these rows on, and how many samples were lost since the last
 * call, or None if there is none of these. Raises OSError once sampling has failed. */
PyObject *Sampler_news(Sampler *self, PyObject *args)
{
    int known_functions, known_nodes;
    if (!PyArg_ParseTuple(args, "ii:news", &known_functions, &known_nodes)) return NULL;
    if (known_functions < 1 || known_nodes < 1) return PyErr_Format(PyExc_ValueError, "row 0 is Python's");
    if (worker_is_inherited(self->worker)) Py_RETURN_NONE;
    worker_lock(self->worker);
    int32_t functions = self->published_functions, nodes = self->published_nodes;
    unsigned long long lost = self->space->backlog.lost;
    self->space->backlog.lost = 0;
    self->told_rows = functions + nodes;
    worker_unlock(self->worker);
    if (functions <= known_functions && nodes <= known_nodes && !lost)
        return self->error ? raise_system_error(self->error) : Py_NewRef(Py_None);
    const Stacks *stacks = &self->space->walker.stacks;
    PyObject *new_functions = rows(stacks, function_row, known_functions, functions);
    PyObject *new_nodes = new_functions ? rows(stacks, node_row, known_nodes, nodes) : NULL;
    return Py_BuildValue("NNK", new_functions, new_nodes, lost);
}

/* Returns the name of the module of a file's function, or "". It runs no Python code.
 *
 * The file counts for more than the globals: a frame read as it was replaced may have another's. */
PyObject *module_name_at(PyObject *Py_UNUSED(self), PyObject *args)
{
    PyObject *address, *file, *module, *best = NULL;
    if (!PyArg_ParseTuple(args, "OU:module_name_at", &address, &file)) return NULL;
    void *globals = PyLong_AsVoidPtr(address);
    PyObject *modules = PyImport_GetModuleDict();
    PyObject *file_key = PyErr_Occurred() ? NULL : PyUnicode_InternFromString("__file__");
    if (!file_key) return NULL;
    int best_fit = 0;
    for (Py_ssize_t next = 0; PyDict_Check(modules) && PyDict_Next(modules, &next, NULL, &module);) {
        if (!PyModule_Check(module)) continue;
        PyObject *names = PyModule_GetDict(module), *its_file = PyDict_GetItem(names, file_key);
        int has_file = its_file && PyUnicode_Check(its_file) && !PyUnicode_Compare(its_file, file);
        int fit = 2 * has_file + (names == globals);
        PyObject *name = fit > best_fit ? PyDict_GetItemString(names, "__name__") : NULL;
        if (!name || !PyUnicode_CheckExact(name)) continue;
        best = name;
        best_fit = fit;
        if (has_file && names == globals) break;
    }
    Py_DECREF(file_key);
    return best ? Py_NewRef(best) : PyUnicode_FromString("");
}

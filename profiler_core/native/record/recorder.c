/* The recorder: finds the calling thread's log and the caller's site. */
#include "native.h"

#define MAX_CACHED_NAME 256

int64_t recorder_injected_now(Recorder *recorder)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *result = PyObject_CallNoArgs(recorder->clock);
    int64_t now_ns = result ? PyLong_AsLongLong(result) : 0;
    Py_XDECREF(result);
    if (PyErr_Occurred()) PyErr_WriteUnraisable(recorder->clock);
    PyErr_Restore(type, value, traceback);
    return now_ns;
}

/* Returns this thread's log, borrowed, or NULL if it has recorded nothing yet. Runs no Python code,
 * and leaves a pending exception alone. Threads hold the GIL for milliseconds, so one is cached. */
Log *recorder_known_log(Recorder *recorder)
{
    PyThreadState *thread = PyThreadState_Get();
    if (recorder->log && recorder->thread_id == thread_serial(thread)) return recorder->log;
    PyObject *locals = thread_dict(thread);
    PyObject *log = locals ? PyDict_GetItem(locals, recorder->key) : NULL;
    if (!log) return NULL;
    recorder->thread_id = thread_serial(thread);
    Py_XSETREF(recorder->log, (Log *)Py_NewRef(log));
    return recorder->log;
}

/* Returns a new reference to this thread's log, which it makes if need be. */
Log *recorder_log(Recorder *recorder)
{
    Log *known = recorder_known_log(recorder);
    if (known) return (Log *)Py_NewRef(known);
    PyObject *log = PyObject_CallNoArgs(recorder->thread_log);
    if (!log) return NULL;
    PyObject *locals = PyThreadState_GetDict();
    if (!locals || !Py_IS_TYPE(log, &LogType))
        PyErr_SetString(PyExc_TypeError, "thread_log() must return a Log");
    else if (PyDict_SetItem(locals, recorder->key, log) == 0)
        return (Log *)log;
    Py_DECREF(log);
    return NULL;
}

/* Returns the site of `name` at the caller's line, or NO_SITE with an exception set. */
int32_t recorder_site(Recorder *recorder, PyObject *name, int kind)
{
    int offset = 0;
    PyObject *code = running_code(&offset);
    CachedSite *cached = NULL;
    if (code && PyUnicode_CheckExact(name)) {
        Py_hash_t hash = text_hash(name);
        if (hash == -1) return NO_SITE;
        size_t slot = (size_t)hash ^ ((uintptr_t)code >> 4) ^ (size_t)offset * 0x9E37u ^ (size_t)kind;
        cached = &recorder->sites[slot & (SITE_CACHE_SIZE - 1)];
        if (cached->code == code && cached->offset == offset && cached->kind == kind &&
            (cached->name == name || PyUnicode_Compare(cached->name, name) == 0))
            return cached->site;
    }

    PyObject *frame = (PyObject *)PyEval_GetFrame();
    PyObject *result =
        PyObject_CallFunction(recorder->locate, "OiO", name, kind, frame ? frame : Py_None);
    if (!result) return NO_SITE;
    long site = PyLong_AsLong(result);
    Py_DECREF(result);
    if (site == -1 && PyErr_Occurred()) return NO_SITE;
    /* Site 0 stands for a name that did not fit. Left uncached, each use of it is counted. */
    if (cached && site > 0 && PyUnicode_GET_LENGTH(name) <= MAX_CACHED_NAME) {
        CachedSite evicted = *cached;
        *cached = (CachedSite){Py_NewRef(code), Py_NewRef(name), offset, kind, (int32_t)site};
        Py_XDECREF(evicted.code);
        Py_XDECREF(evicted.name);
    }
    return (int32_t)site;
}

/* The listener catches its own faults, so only Ctrl+C can come out of it. */
void recorder_notify(Recorder *recorder, int32_t site, int is_begin)
{
    if (site == NO_SITE) return;
    PyObject *type, *value, *traceback, *listener = Py_NewRef(recorder->listener);
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *result = PyObject_CallFunction(listener, "iO", site, is_begin ? Py_True : Py_False);
    if (!result && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
    Py_XDECREF(result);
    Py_DECREF(listener);
    PyErr_Restore(type, value, traceback);
}

/* Parses `(name)`. With `optional`, no argument gives None. */
static PyObject *name_argument(const char *function, int optional, PyObject *const *args,
                               Py_ssize_t count, PyObject *keywords)
{
    if (!keywords && count == 1) return args[0];
    Py_ssize_t keyword_count = keywords ? PyTuple_GET_SIZE(keywords) : 0;
    if (optional && count + keyword_count == 0) return Py_None;
    if (count + keyword_count == 1 &&
        (count || !PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), "name")))
        return args[0];
    return PyErr_Format(PyExc_TypeError, "%s() takes one argument, the scope's name", function);
}

static PyObject *Recorder_scope(Recorder *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *keywords)
{
    PyObject *name = name_argument("scope", 0, args, count, keywords);
    if (!name) return NULL;
    if (!self->enabled) return scope_new(self, NO_SITE, name);
    int32_t site = recorder_site(self, name, KIND_SCOPE);
    return site == NO_SITE ? NULL : scope_new(self, site, NULL);
}

static PyObject *Recorder_gpu_scope(Recorder *self, PyObject *const *args, Py_ssize_t count,
                                    PyObject *keywords)
{
    Py_ssize_t all = count + (keywords ? PyTuple_GET_SIZE(keywords) : 0);
    PyObject *given[2] = {NULL, NULL};
    for (Py_ssize_t index = 0; index < all; index++) {
        PyObject *key = index < count ? NULL : PyTuple_GET_ITEM(keywords, index - count);
        Py_ssize_t place = !key                                               ? index
                           : !PyUnicode_CompareWithASCIIString(key, "name")    ? 0
                           : !PyUnicode_CompareWithASCIIString(key, "encoder") ? 1
                                                                               : 2;
        if (place > 1 || given[place]) {
            given[0] = NULL;
            break;
        }
        given[place] = args[index];
    }
    if (!given[0])
        return PyErr_Format(PyExc_TypeError, "gpu_scope() takes a name, and perhaps an encoder");
    int32_t site = recorder_site(self, given[0], KIND_SCOPE);
    int32_t gpu_site = site == NO_SITE ? NO_SITE : recorder_site(self, given[0], KIND_GPU);
    if (gpu_site == NO_SITE) return NULL;
    return scope_on_gpu(scope_new(self, site, NULL), gpu_site, given[1] == Py_None ? NULL : given[1]);
}

static PyObject *Recorder_end_run(Recorder *self, PyObject *Py_UNUSED(ignored))
{
    Log *log = recorder_known_log(self);
    return log && run_end(self, log) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *Recorder_scope_at(Recorder *self, PyObject *argument)
{
    long site = PyLong_AsLong(argument);
    if (site < 0 || site > INT32_MAX)
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "no site %ld", site);
    return scope_new(self, (int32_t)site, NULL);
}

static PyObject *Recorder_own_scope_at(Recorder *self, PyObject *argument)
{
    PyObject *scope = Recorder_scope_at(self, argument);
    return scope ? scope_on_gpu(scope, (int32_t)PyLong_AsLong(argument), BESIDE_THE_GAME) : NULL;
}

static PyObject *Recorder_gpu_scope_at(Recorder *self, PyObject *args)
{
    int site, gpu_site;
    if (!PyArg_ParseTuple(args, "ii:gpu_scope_at", &site, &gpu_site)) return NULL;
    if (site < 0 || gpu_site < 0) return PyErr_Format(PyExc_ValueError, "no site %d", Py_MIN(site, gpu_site));
    return scope_on_gpu(scope_new(self, site, NULL), gpu_site, NULL);
}

static PyObject *Recorder_caller_site(Recorder *self, PyObject *const *args, Py_ssize_t count)
{
    if (count != 2) return PyErr_Format(PyExc_TypeError, "caller_site() takes a name and a kind");
    long kind = PyLong_AsLong(args[1]);
    int32_t site = PyErr_Occurred() ? NO_SITE : recorder_caller_site(self, args[0], (int)kind);
    return site == NO_SITE ? NULL : PyLong_FromLong(site);
}

/* Records a span until now, from `start_ns` or the end of the latest. Returns -1 on error. */
int recorder_record(Recorder *recorder, int32_t site, int64_t start_ns)
{
    if (!recorder->enabled) return 0;
    Log *log = recorder_log(recorder);
    if (!log) return -1;
    int64_t now_ns = recorder_now(recorder);
    if (log->count) start_ns = Py_MAX(start_ns, log->spans[log->count - 1].end_ns);
    if (log_open(log, ++recorder->next_token, site, NULL, start_ns)) log_close(log, log->open_count - 1, now_ns);
    Py_DECREF(log);
    return 0;
}

static PyObject *Recorder_record(Recorder *self, PyObject *args)
{
    int site;
    long long start_ns;
    if (!PyArg_ParseTuple(args, "iL:record", &site, &start_ns)) return NULL;
    if (site < 0) return PyErr_Format(PyExc_ValueError, "no site %d", site);
    return recorder_record(self, site, start_ns) < 0 ? NULL : Py_NewRef(Py_None);
}

/* Returns `name` as an exact str, whose release can run no Python code. */
static PyObject *exact_text(PyObject *name)
{
    if (PyUnicode_Check(name)) return PyUnicode_FromObject(name);
    PyObject *text = PyObject_Str(name);
    if (text) Py_SETREF(text, PyUnicode_FromObject(text));
    return text;
}

static PyObject *Recorder_begin(Recorder *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *keywords)
{
    PyObject *name = name_argument("begin", 0, args, count, keywords);
    if (!name || !(name = exact_text(name))) return NULL;
    int32_t site = NO_SITE;
    Log *log = NULL;
    if (!self->enabled || (site = recorder_site(self, name, KIND_SCOPE)) != NO_SITE)
        log = recorder_log(self);
    if (log && self->listener) recorder_notify(self, site, 1);
    if (log && !log_open(log, ++self->next_token, site, name, recorder_now(self)))
        log->unseen_begins++;
    Py_DECREF(name);
    if (!log) return NULL;
    Py_DECREF(log);
    Py_RETURN_NONE;
}

/* Returns the index of the latest begin() of that name, or of any name for None. */
static int find_begin(const Log *log, PyObject *name)
{
    int index = log->open_count - 1;
    for (; index >= 0; index--) {
        PyObject *begun = log->open[index].name;
        if (begun && (name == Py_None || begun == name || !PyUnicode_Compare(begun, name))) break;
    }
    return index;
}

static void close_begun(Recorder *self, Log *log, int index, int64_t now_ns)
{
    int32_t site = log->open[index].site;
    log_close(log, index, now_ns);
    if (self->listener) recorder_notify(self, site, 0);
}

static PyObject *end_named(Recorder *self, Log *log, PyObject *name, int64_t now_ns)
{
    if (log->unseen_begins) {
        log->unseen_begins--;
        Py_RETURN_NONE;
    }
    int index = find_begin(log, name);
    if (index >= 0) {
        close_begun(self, log, index, now_ns);
        Py_RETURN_NONE;
    }
    index = find_begin(log, Py_None);
    PyObject *closed = Py_NewRef(index < 0 ? Py_None : log->open[index].name);
    if (index >= 0) close_begun(self, log, index, now_ns);
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    return PyObject_CallFunction(self->bad_end, "ONO", name, closed, frame ? frame : Py_None);
}

static PyObject *Recorder_end(Recorder *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *keywords)
{
    PyObject *name = name_argument("end", 1, args, count, keywords);
    if (!name || !(name = name == Py_None ? Py_NewRef(name) : exact_text(name))) return NULL;
    Log *log = recorder_log(self);
    PyObject *result = log ? end_named(self, log, name, recorder_now(self)) : NULL;
    Py_XDECREF(log);
    Py_DECREF(name);
    return result;
}

static PyObject *Recorder_wrap(Recorder *self, PyObject *args)
{
    PyObject *function;
    int site, binds;
    if (!PyArg_ParseTuple(args, "Oip:wrap", &function, &site, &binds)) return NULL;
    if (site < 0) return PyErr_Format(PyExc_ValueError, "no site %d", site);
    return wrapper_new(self, function, site, NULL, 0, binds);
}

static PyObject *Recorder_wrap_calls(Recorder *self, PyObject *args)
{
    PyObject *function, *name;
    int kind, binds;
    if (!PyArg_ParseTuple(args, "OUip:wrap_calls", &function, &name, &kind, &binds)) return NULL;
    return wrapper_new(self, function, NO_SITE, name, kind, binds);
}

static PyObject *Recorder_set_listener(Recorder *self, PyObject *listener)
{
    Py_XSETREF(self->listener, listener == Py_None ? NULL : Py_NewRef(listener));
    Py_RETURN_NONE;
}

static PyObject *Recorder_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *locate, *thread_log, *bad_end, *clock;
    if (!PyArg_ParseTuple(args, "OOOO:Recorder", &locate, &thread_log, &bad_end, &clock))
        return NULL;
    Recorder *self = (Recorder *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->locate = Py_NewRef(locate);
    self->thread_log = Py_NewRef(thread_log);
    self->bad_end = Py_NewRef(bad_end);
    self->clock = clock == Py_None ? NULL : Py_NewRef(clock);
    self->enabled = 1;
    static unsigned long long recorders;
    if (!(self->key = PyUnicode_FromFormat("framescope.log.%llu", ++recorders))) Py_CLEAR(self);
    return (PyObject *)self;
}

static int Recorder_traverse(Recorder *self, visitproc visit, void *arg)
{
    Py_VISIT(self->locate);
    Py_VISIT(self->thread_log);
    Py_VISIT(self->bad_end);
    Py_VISIT(self->clock);
    Py_VISIT(self->find_queue);
    Py_VISIT(self->start_run);
    Py_VISIT(self->find_caller);
    Py_VISIT(self->listener);
    return 0;
}

static void Recorder_dealloc(Recorder *self)
{
    PyObject_GC_UnTrack(self);
    for (int slot = 0; slot < SITE_CACHE_SIZE; slot++) {
        Py_XDECREF(self->sites[slot].code);
        Py_XDECREF(self->sites[slot].name);
    }
    for (int slot = 0; slot < CHAIN_CACHE_SIZE; slot++) Py_XDECREF(self->chains[slot].codes);
    Py_XDECREF(self->find_caller);
    Py_XDECREF(self->locate);
    Py_XDECREF(self->thread_log);
    Py_XDECREF(self->bad_end);
    Py_XDECREF(self->clock);
    Py_XDECREF(self->log);
    Py_XDECREF(self->key);
    Py_XDECREF(self->find_queue);
    Py_XDECREF(self->start_run);
    Py_XDECREF(self->listener);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Recorder_methods[] = {
    {"scope", METHOD(Recorder_scope), METH_FASTCALL | METH_KEYWORDS,
     "scope($self, /, name)\n--\n\nTime a `with` block, and note its file and line."},
    {"begin", METHOD(Recorder_begin), METH_FASTCALL | METH_KEYWORDS,
     "begin($self, /, name)\n--\n\nOpen a scope that end() closes, on the same thread."},
    {"end", METHOD(Recorder_end), METH_FASTCALL | METH_KEYWORDS,
     "end($self, /, name=None)\n--\n\nClose this thread's latest begin() of that name."},
    {"gpu_scope", METHOD(Recorder_gpu_scope), METH_FASTCALL | METH_KEYWORDS,
     "gpu_scope($self, /, name, encoder=None)\n--\n\n"
     "Time the commands of a `with` block on the GPU, and the block itself on the CPU."},
    {"own_scope_at", METHOD(Recorder_own_scope_at), METH_O, NULL},
    {"gpu_scope_at", METHOD(Recorder_gpu_scope_at), METH_VARARGS, NULL},
    {"caller_site", METHOD(Recorder_caller_site), METH_FASTCALL, NULL},
    {"end_run", METHOD(Recorder_end_run), METH_NOARGS, NULL},
    {"set_listener", METHOD(Recorder_set_listener), METH_O, NULL},
    {"scope_at", METHOD(Recorder_scope_at), METH_O, NULL},
    {"record", METHOD(Recorder_record), METH_VARARGS, NULL},
    {"wrap", METHOD(Recorder_wrap), METH_VARARGS, NULL},
    {"wrap_calls", METHOD(Recorder_wrap_calls), METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef Recorder_members[] = {
    {"enabled", T_BOOL, offsetof(Recorder, enabled), 0, NULL},
    {"find_queue", T_OBJECT, offsetof(Recorder, find_queue), 0, NULL},
    {"find_caller", T_OBJECT, offsetof(Recorder, find_caller), 0, NULL},
    {"start_run", T_OBJECT, offsetof(Recorder, start_run), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject RecorderType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Recorder",
    .tp_basicsize = sizeof(Recorder),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = Recorder_new,
    .tp_traverse = (traverseproc)Recorder_traverse,
    .tp_dealloc = (destructor)Recorder_dealloc,
    .tp_methods = Recorder_methods,
    .tp_members = Recorder_members,
};

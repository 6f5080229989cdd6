/* Profiler.end_frame() and FrameCloser.close() of live/, for a frame that is recorded and kept. */
#include "frame.h"

#define SLOTS(X)                                          \
    X(RECORDER, "=recorder")                              \
    X(BOUNDARY, "=_boundary")                             \
    X(HAS_FAILED, "_boundary.failed")                     \
    X(LOCK, "lock")                                       \
    X(FRAME_NUMBER, "state.frame_number")                 \
    X(COLUMNS, "state.columns")                           \
    X(SITE_KINDS, "=sites.kinds")                         \
    X(START_NS, "closer.start_ns")                        \
    X(IS_DISCARDED, "closer.is_discarded")                \
    X(IS_IDLE, "closer.is_idle")                          \
    X(WAS_ENABLED, "closer.was_enabled")                  \
    X(EXTRA_PRESENTS, "closer.extra_presents")            \
    X(DUE_FRAME, "closer.measurements.due_frame")         \
    X(DUE_NS, "closer.measurements.due_ns")               \
    X(TAPS, "closer.measurements.taps")                   \
    X(ARMED, "triggers.armed")                            \
    X(LIMITS, "=closer.budget.limits_ns")                 \
    X(WANTED_NS, "closer.budget.wanted_ns")               \
    X(REFRESH_NS, "closer.budget.refresh_ns")             \
    X(FOLLOWS_LIMITER, "closer.budget.follows_limiter")   \
    X(SEEN, "closer._detector._seen")                     \
    X(TYPICAL_NS, "closer._detector.typical_ns")          \
    X(RING, "=closer._detector._ring")                    \
    X(SETTLED, "threads._settled")                        \
    X(RUNNING, "threads._running")                        \
    X(RUNNING_NOW, "=threads._running_now")               \
    X(READS_CPU, "threads.reads_cpu_time")                \
    X(LEVELS, "annotations._levels")                      \
    X(READINGS, "=annotations._samples")                  \
    X(MARKS, "=annotations._marks")                       \
    X(LATEST, "=annotations._latest")                     \
    X(CLOSE_ON_GPU, "=gpu.close_frame")                   \
    X(POLL_GPU, "=gpu.after_frame")                       \
    X(APPEND, "=history.append")                          \
    X(PASS_ON, "=pending_frames.add")                     \
    X(CLOSE_ANY, "=closer.close")                         \
    X(COLUMNS_FOR, "=closer.columns_for")                 \
    X(REVIEW, "=closer.review")                           \
    X(KEEP, "=closer.keep")                               \
    X(WAKE, "=closer.measurements.wake")

#define MAX_NOT_WORK 128

enum { SLOTS(SLOT_NAME) SLOT_COUNT };
static const char *const PATHS[] = {SLOTS(SLOT_PATH)};

typedef struct {
    PyObject_HEAD
    Slot slots[SLOT_COUNT];
    Gatherer gatherer;
    PyObject *types; /* keeps the next two, and the gatherer's, alive */
    PyTypeObject *frame_type;
    PyObject *nothing;
    PyObject *columns, *standing; /* which frames share, and the state's that they were made from */
    int64_t budget_ns;            /* the one among them, or 0 */
    const Log *sifted_log;        /* only for comparing */
    size_t not_work_count;
    Span not_work[MAX_NOT_WORK];  /* among its spans that were sifted */
} Closer;

/* A frame that is being closed. */
typedef struct {
    Gathered gathered;
    PyObject *number, *start, *end, *of_gpu, *columns, *attachments, *has_fired;
    int64_t times_ns[KINDS];
    int is_hitch;
} Draft;

enum { GPU_OUTCOME, GPU_AWAITED, GPU_DETAILED_DRAWS, OF_GPU };

#define GET(name) slot_get(self->slots[name])
#define NUMBER(name) slot_int(self->slots[name])
#define IS(name) slot_is_true(self->slots[name])

static PyObject *acquire_name, *release_name, *join_name, *no_bytes;

/* Returns the frame's budget, as Budget.close_frame() does. */
static int64_t close_budget(Closer *self)
{
    int64_t limit_ns = 0, wanted_ns = NUMBER(WANTED_NS), refresh_ns = NUMBER(REFRESH_NS);
    if (PyDict_Size(GET(LIMITS)) > 0) {
        PyObject *thread = PyLong_FromUnsignedLong(PyThread_get_thread_ident());
        PyObject *limit = thread ? PyDict_GetItemWithError(GET(LIMITS), thread) : NULL;
        if (limit) limit_ns = PyLong_AsLongLong(limit);
        Py_XDECREF(thread);
        PyDict_Clear(GET(LIMITS));
    }
    if (wanted_ns || limit_ns) slot_put(self->slots[FOLLOWS_LIMITER], PyBool_FromLong(!wanted_ns));
    return wanted_ns ? wanted_ns : limit_ns || refresh_ns ? Py_MAX(limit_ns, refresh_ns) : DEFAULT_BUDGET_NS;
}

/* Returns the columns of a frame to which nothing is added. */
static PyObject *usual_columns(Closer *self, int64_t budget_ns)
{
    int64_t shown_ns = IS(FOLLOWS_LIMITER) ? budget_ns : 0;
    if (!self->columns || self->standing != GET(COLUMNS) || self->budget_ns != shown_ns) {
        Py_XSETREF(self->standing, Py_NewRef(GET(COLUMNS)));
        self->budget_ns = shown_ns;
        Py_XSETREF(self->columns, PyObject_CallFunction(GET(COLUMNS_FOR), "L", (long long)budget_ns));
    }
    return Py_XNewRef(self->columns);
}

/* Picks out the new spans that are not the game's work. Done before a swap, it finds them in the cache. */
void closer_sift(PyObject *closer, Log *log)
{
    Closer *self = (Closer *)closer;
    const unsigned char *kind_of = (const unsigned char *)PyByteArray_AS_STRING(GET(SITE_KINDS));
    size_t site_count = (size_t)PyByteArray_GET_SIZE(GET(SITE_KINDS));
    Py_ssize_t index = self->sifted_log == log ? log->sifted : 0;
    if (!index) self->not_work_count = 0;
    for (; index < log->count && self->not_work_count < MAX_NOT_WORK; index++) {
        const Span *span = &log->spans[index];
        int kind = span->site < site_count ? kind_of[span->site] : KINDS;
        if (kind < KINDS && NOT_WORK >> kind & 1) self->not_work[self->not_work_count++] = *span;
    }
    self->sifted_log = log;
    log->sifted = index;
}

static void sum_not_work(Closer *self, Log *log, int64_t *times_ns)
{
    closer_sift((PyObject *)self, log);
    int has_all = log->sifted == log->count;
    sum_span_times(has_all ? self->not_work : log->spans, has_all ? self->not_work_count : (size_t)log->count,
                   GET(SITE_KINDS), NOT_WORK, NUMBER(START_NS), times_ns);
}

static int run_taps(Closer *self, Draft *draft)
{
    PyObject *taps = Py_NewRef(GET(TAPS)), *args[] = {draft->number, draft->start, draft->end, draft->attachments};
    int status = 0;
    for (Py_ssize_t index = 0; !status && index < PyTuple_Size(taps); index++) {
        PyObject *tap = PyTuple_GET_ITEM(taps, index), *answer = PyObject_Vectorcall(tap, args, 4, NULL);
        if (answer != Py_False) {
            PyObject *error = answer ? Py_NewRef(Py_None) : take_error();
            status = discard_result(PyObject_CallFunction(GET(WAKE), "ON", tap, error));
        }
        Py_XDECREF(answer);
    }
    Py_DECREF(taps);
    return PyErr_Occurred() ? -1 : 0;
}

/* Lets the triggers and the measurements that are due see the frame, and add to it. */
static int review(Closer *self, Draft *draft)
{
    PyObject *columns = PyDict_New();
    if (!columns || PyDict_Update(columns, draft->columns) < 0) {
        Py_XDECREF(columns);
        return -1;
    }
    draft->has_fired = PyObject_CallFunctionObjArgs(
        GET(REVIEW), draft->number, draft->start, draft->end, draft->gathered.blocks,
        draft->is_hitch ? Py_True : Py_False, PyTuple_GET_ITEM(draft->of_gpu, GPU_DETAILED_DRAWS), columns,
        draft->attachments, NULL);
    int is_same = draft->has_fired ? PyObject_RichCompareBool(columns, draft->columns, Py_EQ) : -1;
    if (is_same) Py_DECREF(columns);
    else Py_SETREF(draft->columns, columns);
    return is_same < 0 ? -1 : 0;
}

/* Returns the records of a list, joined, and empties it. */
static PyObject *take_joined(PyObject *list)
{
    Py_ssize_t count = PyList_Size(list);
    if (count <= 0) return count ? NULL : Py_NewRef(no_bytes);
    PyObject *joined = count == 1 ? Py_NewRef(PyList_GET_ITEM(list, 0)) : PyObject_CallMethodOneArg(no_bytes, join_name, list);
    if (joined && PyList_SetSlice(list, 0, count, NULL) < 0) Py_CLEAR(joined);
    return joined;
}

/* Returns the Frame, with what Annotations.take() would give. */
static PyObject *make_frame(Closer *self, Draft *draft)
{
    const Gathered *gathered = &draft->gathered;
    PyObject *levels = Py_NewRef(GET(LEVELS));
    if (PyList_Size(GET(READINGS)) > 0) {
        PyObject *latest = PyDict_Values(GET(LATEST));
        slot_put(self->slots[LEVELS], latest ? take_joined(latest) : NULL);
        Py_XDECREF(latest);
    }
    PyObject *fields[FIELDS_OF_FRAME] = {
        [OF_FRAME_NUMBER] = Py_NewRef(draft->number),
        [OF_FRAME_START_NS] = Py_NewRef(draft->start),
        [OF_FRAME_END_NS] = Py_NewRef(draft->end),
        [OF_FRAME_TRACK] = Py_XNewRef(PyTuple_GetItem(gathered->track, OF_TRACK_NUMBER)),
        [OF_FRAME_BLOCKS] = PyList_AsTuple(gathered->blocks),
        [OF_FRAME_LEVELS] = levels,
        [OF_FRAME_READINGS] = take_joined(GET(READINGS)),
        [OF_FRAME_MARKS] = take_joined(GET(MARKS)),
        [OF_FRAME_WAIT_NS] = PyLong_FromLongLong(draft->times_ns[KIND_WAIT]),
        [OF_FRAME_OVERLAY_NS] = PyLong_FromLongLong(draft->times_ns[KIND_OVERLAY]),
        [OF_FRAME_GPU_OUTCOME] = Py_NewRef(PyTuple_GET_ITEM(draft->of_gpu, GPU_OUTCOME)),
        [OF_FRAME_GPU_AWAITED] = Py_NewRef(PyTuple_GET_ITEM(draft->of_gpu, GPU_AWAITED)),
        [OF_FRAME_GPU_BUSY_NS] = PyLong_FromLong(0),
        [OF_FRAME_CPU_NS] = PyLong_FromLongLong(gathered->cpu_ns),
        [OF_FRAME_IS_HITCH] = PyBool_FromLong(draft->is_hitch),
        [OF_FRAME_STACKS] = PyTuple_New(0),
        [OF_FRAME_COUNTS] = Py_NewRef(gathered->counts ? gathered->counts : no_bytes),
        [OF_FRAME_COLUMNS] = Py_NewRef(draft->columns),
        [OF_FRAME_ATTACHMENTS] = Py_NewRef(PyDict_GET_SIZE(draft->attachments) ? draft->attachments : self->nothing),
    };
    return tuple_of(self->frame_type, fields, FIELDS_OF_FRAME);
}

static int judge_and_keep(Closer *self, Draft *draft, int64_t now_ns)
{
    int64_t number = NUMBER(FRAME_NUMBER), start_ns = NUMBER(START_NS), budget_ns = close_budget(self);
    draft->number = Py_NewRef(GET(FRAME_NUMBER));
    draft->start = Py_NewRef(GET(START_NS));
    draft->end = PyLong_FromLongLong(now_ns);
    slot_put(self->slots[FRAME_NUMBER], PyLong_FromLongLong(number + 1));
    slot_put(self->slots[START_NS], Py_XNewRef(draft->end));
    if (PyErr_Occurred()) return -1;
    if (!(draft->of_gpu = PyObject_CallOneArg(GET(CLOSE_ON_GPU), draft->number))) return -1;
    PyObject *draws = PyTuple_GetItem(draft->of_gpu, GPU_DETAILED_DRAWS);
    int is_detailed = draws ? PyObject_IsTrue(draws) : -1;
    int64_t games_ns = now_ns - start_ns - draft->times_ns[KIND_OVERLAY];
    if (!is_detailed) draft->is_hitch = detect_hitch(self->slots[SEEN], self->slots[TYPICAL_NS], GET(RING), games_ns, budget_ns);
    if (PyErr_Occurred() || !(draft->columns = usual_columns(self, budget_ns))) return -1;
    if (!(draft->attachments = PyDict_New()) || run_taps(self, draft) < 0) return -1;

    int is_due = number >= NUMBER(DUE_FRAME) || now_ns >= NUMBER(DUE_NS) || PyObject_IsTrue(GET(ARMED));
    if (PyErr_Occurred() || ((is_due || is_detailed || draft->is_hitch) && review(self, draft) < 0)) return -1;
    PyObject *frame = make_frame(self, draft);
    int status = -1;
    if (frame && (draft->is_hitch || draft->has_fired == Py_True))
        status = discard_result(PyObject_CallFunctionObjArgs(GET(KEEP), frame, draft->has_fired, NULL));
    else if (frame && discard_result(PyObject_CallOneArg(GET(APPEND), frame)) == 0)
        status = discard_result(PyObject_CallOneArg(GET(PASS_ON), frame));
    Py_XDECREF(frame);
    return status;
}

/* Returns whether the frame was an ordinary one, or -1 on error. */
static int close_frame(Closer *self, int64_t now_ns)
{
    Recorder *recorder = (Recorder *)GET(RECORDER);
    Log *own = recorder_log(recorder);
    if (!own) return -1;
    PyObject *states = Py_NewRef(GET(SETTLED));
    Draft draft = {0};
    int was_collecting = PyGC_Disable(); /* so that no finaliser changes a log that was found plain */
    int is_plain = recorder->enabled && IS(WAS_ENABLED) && !IS(IS_DISCARDED) && !IS(IS_IDLE) &&
                   NUMBER(FRAME_NUMBER) && !NUMBER(EXTRA_PRESENTS) && PyTuple_Check(states) &&
                   PyObject_RichCompareBool(GET(RUNNING), GET(RUNNING_NOW), Py_EQ) > 0 &&
                   threads_are_plain(&self->gatherer, states, own);
    if (is_plain) sum_not_work(self, own, draft.times_ns);
    if (is_plain) gather(&self->gatherer, states, own, IS(READS_CPU), now_ns, &draft.gathered);
    if (was_collecting) PyGC_Enable();
    Py_DECREF(own);
    int status = PyErr_Occurred() ? -1
                 : is_plain       ? judge_and_keep(self, &draft, now_ns)
                                  : discard_result(PyObject_CallFunction(GET(CLOSE_ANY), "L", (long long)now_ns));
    PyObject *owned[] = {states,      draft.gathered.blocks, draft.gathered.counts, draft.gathered.track,
                         draft.number, draft.start,          draft.end,             draft.of_gpu,
                         draft.columns, draft.attachments,   draft.has_fired};
    for (size_t index = 0; index < sizeof(owned) / sizeof(*owned); index++) Py_XDECREF(owned[index]);
    return status < 0 ? -1 : is_plain && !draft.is_hitch;
}

int64_t closer_end_frame(PyObject *closer, int64_t ended_ns, int *is_ordinary)
{
    Closer *self = (Closer *)closer;
    Recorder *recorder = (Recorder *)GET(RECORDER);
    Log *log = recorder_known_log(recorder);
    if ((log && run_end(recorder, log) < 0) || guard_enter() < 0) return -1;
    PyObject *lock = Py_NewRef(GET(LOCK));
    int64_t now_ns = 0;
    *is_ordinary = 0;
    if (discard_result(PyObject_CallMethodNoArgs(lock, acquire_name)) == 0) {
        now_ns = ended_ns > NUMBER(START_NS) ? ended_ns : recorder_now(recorder);
        if (!PyErr_Occurred() && !IS(HAS_FAILED)) *is_ordinary = close_frame(self, now_ns) > 0;
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        discard_result(PyObject_CallMethodNoArgs(lock, release_name));
        if (type) PyErr_Restore(type, error, traceback);
    }
    Py_DECREF(lock);
    if (guard_leave(GET(BOUNDARY)) < 0) return -1;
    PyObject *now = PyLong_FromLongLong(now_ns);
    int status = now ? discard_result(PyObject_CallOneArg(GET(POLL_GPU), now)) : -1;
    Py_XDECREF(now);
    return status < 0 ? -1 : NUMBER(START_NS);
}

static PyObject *Closer_end_frame(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
    int is_ordinary;
    int64_t ended_ns = count ? PyLong_AsLongLong(args[0]) : 0;
    int64_t start_ns = PyErr_Occurred() ? -1 : closer_end_frame(self, ended_ns, &is_ordinary);
    return PyErr_Occurred() ? NULL : PyLong_FromLongLong(start_ns);
}

static PyObject *Closer_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *profiler, *types, *frame_type, *block_type, *thread_type, *clock_type, *nothing;
    if (!PyArg_ParseTuple(args, "OO!:Closer", &profiler, &PyTuple_Type, &types) ||
        !PyArg_ParseTuple(types, "O!O!O!O!O:Closer", &PyType_Type, &frame_type, &PyType_Type, &block_type,
                          &PyType_Type, &thread_type, &PyType_Type, &clock_type, &nothing))
        return NULL;
    if (!no_bytes && !((acquire_name = PyUnicode_InternFromString("acquire")) &&
                       (release_name = PyUnicode_InternFromString("release")) &&
                       (join_name = PyUnicode_InternFromString("join")) && (no_bytes = PyBytes_FromString(""))))
        return NULL;
    Closer *self = (Closer *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->types = Py_NewRef(types);
    self->frame_type = (PyTypeObject *)frame_type;
    self->nothing = nothing;
    if (slots_bind(self->slots, PATHS, SLOT_COUNT, profiler) == 0 &&
        gatherer_bind(&self->gatherer, block_type, thread_type, clock_type) == 0 &&
        !(Py_IS_TYPE(GET(RECORDER), &RecorderType) && PyByteArray_Check(GET(SITE_KINDS))))
        PyErr_SetString(PyExc_TypeError, "expected a profiler with the C recorder");
    if (PyErr_Occurred()) Py_CLEAR(self);
    return (PyObject *)self;
}

static int Closer_traverse(Closer *self, visitproc visit, void *arg)
{
    return slots_traverse(self->slots, SLOT_COUNT, visit, arg);
}

static void Closer_dealloc(Closer *self)
{
    PyObject_GC_UnTrack(self);
    slots_release(self->slots, SLOT_COUNT);
    Py_XDECREF(self->types);
    Py_XDECREF(self->columns);
    Py_XDECREF(self->standing);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Closer_methods[] = {
    {"end_frame", METHOD(Closer_end_frame), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject CloserType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Closer",
    .tp_basicsize = sizeof(Closer),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = Closer_new,
    .tp_traverse = (traverseproc)Closer_traverse,
    .tp_dealloc = (destructor)Closer_dealloc,
    .tp_methods = Closer_methods,
};

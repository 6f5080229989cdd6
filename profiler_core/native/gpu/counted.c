/* A graphics library's function, wrapped: it adds to the render statistics, a draw goes into an
 * automatic GPU span, and an upload or the like is a span on the CPU. */
#include "counted.h"

#define GL_ARRAY_BUFFER 0x8892
#define GL_ELEMENT_ARRAY_BUFFER 0x8893
#define GL_READ_FRAMEBUFFER 0x8CA8

#define LARGE_BYTES 65536 /* a transfer this large is no part of the draws around it */
/* A tag takes far more memory than a span. So past these, only a large or slow call gets one. */
#define MAX_SMALL_TAGGED 64
#define SLOW_NS 100000

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    Recorder *recorder;
    PyObject *function, *rule, *paths;
    PyObject *weak_references;
    PyObject *measure, *span_name, *on_return; /* borrowed from the rule, or NULL */
    Argument mode, vertices, instances, target, pipeline;
    int slot, effects;
    unsigned long hides, hides_with_target;
} Counted;

static int64_t number_at(const Call *call, Py_ssize_t index)
{
    return index < call->count ? plain_number(call->values[index]) : -1;
}

/* measure() gives pairs of slot and amount, and (mode, vertices, instances) for each draw. */
static int add_measured(Counted *self, Drawing *drawing, const Call *call)
{
    PyObject *items = PyObject_Vectorcall(self->measure, call->values, call->flagged_count, call->keywords);
    if (items) Py_SETREF(items, PySequence_Fast(items, "measure() must return a sequence"));
    if (!items) {
        if (!PyErr_ExceptionMatches(PyExc_Exception)) return -1;
        PyErr_Clear(); /* arguments of a form that it does not know */
        tally_hide(&drawing->tally, (1ul << STATISTICS) - 1);
        return 0;
    }
    for (Py_ssize_t index = 0; index < PySequence_Fast_GET_SIZE(items); index++) {
        PyObject *item = PySequence_Fast_GET_ITEM(items, index);
        Py_ssize_t size = PyTuple_Check(item) ? PyTuple_GET_SIZE(item) : 0;
        Call parts = {size ? &PyTuple_GET_ITEM(item, 0) : NULL, size, 0, NULL};
        int64_t first = number_at(&parts, 0), second = number_at(&parts, 1);
        if (size == 3) drawing_add_geometry(drawing, first, second, number_at(&parts, 2));
        else tally_add(&drawing->tally, first, second);
    }
    Py_DECREF(items);
    return 0;
}

static void count_binds(Counted *self, Drawing *drawing, const Call *call)
{
    Tally *tally = &drawing->tally;
    uint64_t bound;
    if (self->effects & BINDS_TARGET && (call->count < 2 || number_at(call, 0) != GL_READ_FRAMEBUFFER) &&
        argument_identity(&self->target, call, &bound)) {
        if (bound != drawing->target) tally_add(tally, TARGET_CHANGES, 1);
        drawing->target = bound;
    }
    if (self->pipeline.is_given && argument_identity(&self->pipeline, call, &bound)) {
        if (bound != drawing->pipeline) tally_add(tally, PIPELINE_CHANGES, 1);
        drawing->pipeline = bound;
        drawing->knows_pipeline = 1;
    }
    if (self->effects & BINDS_BUFFER && number_at(call, 1)) {
        int64_t target = number_at(call, 0);
        if (target == GL_ARRAY_BUFFER) tally_add(tally, VERTEX_BUFFER_BINDS, 1);
        if (target == GL_ELEMENT_ARRAY_BUFFER) tally_add(tally, INDEX_BUFFER_BINDS, 1);
    }
}

static int count_call(Counted *self, Drawing *drawing, const Call *call)
{
    tally_add(&drawing->tally, self->slot, 1);
    if (self->hides) tally_hide(&drawing->tally, self->hides);
    if (drawing->draw.has_own_target) tally_hide(&drawing->tally, self->hides_with_target);
    if (self->vertices.is_given) {
        drawing_add_geometry(drawing, argument_number(&self->mode, call, -1),
                             argument_number(&self->vertices, call, -1),
                             argument_number(&self->instances, call, 1));
    }
    count_binds(self, drawing, call);
    return self->measure ? add_measured(self, drawing, call) : 0;
}

/* Counts a transfer ahead of the call. Gives its size, which is 0 or less if it has none. */
static int count_transfer(Counted *self, Drawing *drawing, const Call *call, int64_t *bytes)
{
    Tally before = drawing->tally;
    int64_t counts[STATISTICS];
    if (count_call(self, drawing, call) < 0) return -1;
    tally_subtract(counts, &drawing->tally, &before);
    *bytes = counts[READ_BYTES] < 0 || counts[WRITE_BYTES] < 0 ? -1 : counts[READ_BYTES] + counts[WRITE_BYTES];
    return 0;
}

static void close_transfer(Log *log, uint64_t token, int64_t bytes, int64_t now_ns)
{
    int index = log_find(log, token);
    if (index < 0) return;
    int is_notable = bytes >= LARGE_BYTES || now_ns - log->open[index].start_ns >= SLOW_NS;
    Py_ssize_t most = is_notable ? MAX_TAGGED : MAX_SMALL_TAGGED;
    if (bytes > 0 && PyDict_GET_SIZE(log->tags) < most && !PyErr_Occurred()) {
        PyObject *tags = Py_BuildValue("{sL}", "bytes", (long long)bytes); /* it may run finalisers */
        PyErr_Clear();
        index = log_find(log, token);
        if (index >= 0 && !log->open[index].tags) log->open[index].tags = Py_XNewRef(tags);
        Py_XDECREF(tags);
        index = log_find(log, token);
    }
    if (index >= 0) log_close(log, index, now_ns);
}

static PyObject *call_in_span(Counted *self, Log *log, const Call *call)
{
    Recorder *recorder = self->recorder;
    int64_t bytes;
    if (count_transfer(self, &log->drawing, call, &bytes) < 0) return NULL;
    if ((self->effects & ENDS_RUN || bytes >= LARGE_BYTES) && run_end_if_affordable(recorder, log) < 0)
        return NULL;
    int32_t site = recorder_caller_site(recorder, self->span_name, KIND_LIBRARY);
    if (site == NO_SITE) return NULL;
    uint64_t token = ++recorder->next_token;
    log_open(log, token, site, NULL, recorder_now(recorder));
    log->drawing.is_in_own_span = 1;
    PyObject *result = PyObject_Vectorcall(self->function, call->values, call->flagged_count, call->keywords);
    log->drawing.is_in_own_span = 0;
    close_transfer(log, token, bytes, recorder_now(recorder));
    return result;
}

static int draw_kind(int slot)
{
    if (slot == DRAW_CALLS) return DRAW_KIND_DRAW;
    if (slot == CLEARS) return DRAW_KIND_CLEAR;
    return slot == DISPATCHES ? DRAW_KIND_DISPATCH : DRAW_KIND_OTHER;
}

static int before_call(Counted *self, Log *log, const Call *call)
{
    if (self->effects & ENDS_RUN && run_end_if_affordable(self->recorder, log) < 0) return -1;
    if (self->effects & ENDS_FRAME && log->drawing.stamps && run_note_stack(self->paths) < 0) return -1;
    if (!(self->effects & DRAWS)) return 0;
    Draw *draw = &log->drawing.draw;
    draw->has_own_target = self->target.is_given && argument_identity(&self->target, call, &draw->target);
    if (!draw->has_own_target) draw->target = log->drawing.target;
    draw->vertices = draw->instances = -1;
    draw->kind = draw_kind(self->slot);
    draw->is_unseen = (self->effects & HOLDS_RUN) != 0;
    return run_before_draw(self->recorder, log, self->paths);
}

static PyObject *call_in(Counted *self, Log *log, const Call *call)
{
    Drawing *drawing = &log->drawing;
    int is_seen = !drawing->suspended && self->recorder->enabled &&
                  (drawing->is_counting || !(self->effects & ENDS_FRAME));
    if (is_seen) drawing->is_counting = 1;
    if (is_seen && self->span_name) return call_in_span(self, log, call);
    if (is_seen && before_call(self, log, call) < 0) return NULL;
    PyObject *result = PyObject_Vectorcall(self->function, call->values, call->flagged_count, call->keywords);
    if (self->effects & RESUMES && drawing->suspended) drawing->suspended--;
    if (!result) return NULL;
    if (self->effects & SUSPENDS) drawing->suspended++;

    int status = is_seen ? count_call(self, drawing, call) : 0;
    if (is_seen && self->effects & DRAWS) drawing->tally_before_run = drawing->tally;
    if (!status && self->effects & (DRAWS | RESUMES) && !drawing->suspended)
        status = run_after_draw(self->recorder, log);
    if (status < 0) Py_CLEAR(result);
    return result;
}

static int tell_of_return(Counted *self, PyObject *result, PyObject *const *args, size_t count,
                          PyObject *keywords)
{
    PyObject *with_result = PyMethod_New(self->on_return, result); /* it goes before the arguments */
    PyObject *answer = with_result ? PyObject_Vectorcall(with_result, args, count, keywords) : NULL;
    Py_XDECREF(with_result);
    Py_XDECREF(answer);
    return answer ? 0 : -1;
}

static PyObject *Counted_call(PyObject *callable, PyObject *const *args, size_t count,
                              PyObject *keywords)
{
    Counted *self = (Counted *)callable;
    Log *log = recorder_log(self->recorder);
    if (!log) return NULL;
    PyObject *result;
    if (log->drawing.is_in_call) { /* one of the library's functions has called another */
        result = PyObject_Vectorcall(self->function, args, count, keywords);
    } else {
        log->drawing.is_in_call = 1;
        result = call_in(self, log, &(Call){args, PyVectorcall_NARGS(count), count, keywords});
        log->drawing.is_in_call = 0;
    }
    if (self->on_return && result && !log->drawing.suspended &&
        tell_of_return(self, result, args, count, keywords) < 0)
        Py_CLEAR(result);
    Py_DECREF(log);
    return result;
}

static PyObject *Counted_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Counted made = {0};
    if (!PyArg_ParseTuple(args, "O!OO!O:Counted", &RecorderType, &made.recorder, &made.function,
                          &PyTuple_Type, &made.rule, &made.paths) ||
        !PyArg_Parse(made.rule, "(iikOUO&O&O&O&O&kO)", &made.slot, &made.effects, &made.hides,
                     &made.measure, &made.span_name, argument_parse, &made.mode, argument_parse,
                     &made.vertices, argument_parse, &made.instances, argument_parse, &made.target,
                     argument_parse, &made.pipeline, &made.hides_with_target, &made.on_return))
        return NULL;
    Counted *self = (Counted *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    made.ob_base = self->ob_base;
    made.vectorcall = Counted_call;
    if (made.measure == Py_None) made.measure = NULL;
    if (made.on_return == Py_None) made.on_return = NULL;
    if (!PyUnicode_GET_LENGTH(made.span_name)) made.span_name = NULL;
    Py_INCREF(made.recorder);
    Py_INCREF(made.function);
    Py_INCREF(made.rule);
    Py_INCREF(made.paths);
    *self = made;
    return (PyObject *)self;
}

static PyObject *CountedMethod_bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner))
{
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

/* In all else it is the function. PyOpenGL's are false where the driver lacks them. */
static PyObject *Counted_getattro(Counted *self, PyObject *name)
{
    if (!PyUnicode_CompareWithASCIIString(name, "__call__")) return Py_NewRef(self);
    if (!PyUnicode_CompareWithASCIIString(name, "framescope_untimed")) /* for the tracer to name */
        return Py_NewRef(self->span_name ? Py_None : self->function);
    return PyObject_GetAttr(self->function, name);
}

static int Counted_setattro(Counted *self, PyObject *name, PyObject *value)
{
    return PyObject_SetAttr(self->function, name, value);
}

static int Counted_bool(Counted *self) { return PyObject_IsTrue(self->function); }

static PyObject *Counted_repr(Counted *self) { return PyObject_Repr(self->function); }

static int Counted_traverse(Counted *self, visitproc visit, void *arg)
{
    Py_VISIT(self->recorder);
    Py_VISIT(self->function);
    Py_VISIT(self->rule);
    Py_VISIT(self->paths);
    return 0;
}

static void Counted_dealloc(Counted *self)
{
    PyObject_GC_UnTrack(self);
    if (self->weak_references) PyObject_ClearWeakRefs((PyObject *)self);
    Py_XDECREF(self->recorder);
    Py_XDECREF(self->function);
    Py_XDECREF(self->rule);
    Py_XDECREF(self->paths);
    Py_TYPE(self)->tp_free(self);
}

static PyNumberMethods Counted_as_number = {.nb_bool = (inquiry)Counted_bool};

PyTypeObject CountedType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Counted",
    .tp_basicsize = sizeof(Counted),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Counted, vectorcall),
    .tp_weaklistoffset = offsetof(Counted, weak_references),
    .tp_call = PyVectorcall_Call,
    .tp_new = Counted_new,
    .tp_getattro = (getattrofunc)Counted_getattro,
    .tp_setattro = (setattrofunc)Counted_setattro,
    .tp_as_number = &Counted_as_number,
    .tp_repr = (reprfunc)Counted_repr,
    .tp_traverse = (traverseproc)Counted_traverse,
    .tp_dealloc = (destructor)Counted_dealloc,
};

/* The interpreter calls such a descriptor without making a bound method first. */
PyTypeObject CountedMethodType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.CountedMethod",
    .tp_base = &CountedType,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_descr_get = CountedMethod_bind,
};

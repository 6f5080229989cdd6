/* A graphics library's function, wrapped: it adds to the render statistics, and a draw begins or
 * extends an automatic GPU span. Python's Rule describes its fields. */
#include "native.h"

#define GL_ARRAY_BUFFER 0x8892
#define GL_ELEMENT_ARRAY_BUFFER 0x8893
#define GL_READ_FRAMEBUFFER 0x8CA8

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    Recorder *recorder;
    PyObject *function, *measure;
    int slot, flags, vertices_at, instances_at, binds;
    unsigned long hides;
} Counted;

/* Returns an argument as a number, which an object may hold in `attribute`, or else -1. */
static int64_t number_in(PyObject *const *args, Py_ssize_t count, Py_ssize_t index,
                         const char *attribute)
{
    if (index < 0 || index >= count) return -1;
    PyObject *value = PyIndex_Check(args[index]) ? Py_NewRef(args[index])
                                                 : PyObject_GetAttrString(args[index], attribute);
    int64_t result = value ? PyLong_AsLongLong(value) : -1;
    Py_XDECREF(value);
    if (result == -1) PyErr_Clear();
    return Py_MAX(result, -1);
}

static int64_t number(PyObject *const *args, Py_ssize_t count, Py_ssize_t index)
{
    return number_in(args, count, index, "value"); /* as in ctypes */
}

/* Returns a GL name, which moderngl's objects hold in `glo`. Failing that, the object itself. */
static uint64_t identity(Counted *self, PyObject *const *args, Py_ssize_t count, Py_ssize_t index)
{
    int64_t name = number_in(args, count, index, self->binds ? "glo" : "value");
    return name < 0 && index >= 0 && index < count ? (uintptr_t)args[index] : (uint64_t)name;
}

static void add(Tally *tally, int64_t slot, int64_t amount)
{
    if (slot < 0 || slot >= STATISTICS) return;
    if (amount < 0) tally->hidden[slot]++;
    else tally->known[slot] = (int64_t)((uint64_t)tally->known[slot] + (uint64_t)amount);
}

void tally_subtract(int64_t *counts, const Tally *end, const Tally *start)
{
    for (int slot = 0; slot < STATISTICS; slot++) {
        int is_known = end && end->hidden[slot] == start->hidden[slot];
        counts[slot] = is_known ? end->known[slot] - start->known[slot] : -1;
    }
}

static int64_t primitives(int64_t mode, int64_t vertices)
{
    /* By GL's mode: the vertices of the first primitive, and of each further one. */
    static const int shapes[][2] = {{1, 1}, {2, 2}, {1, 1}, {2, 1}, {3, 3}, {3, 1}, {3, 1},
                                    {4, 4}, {4, 2}, {3, 0}, {4, 4}, {4, 1}, {6, 6}, {6, 2}};
    if (mode < 0 || mode > 13 || vertices < 0) return -1; /* patches have a size of their own */
    if (vertices < shapes[mode][0] || (mode == 2 && vertices == 1)) return 0;
    return shapes[mode][1] ? 1 + (vertices - shapes[mode][0]) / shapes[mode][1] : 1;
}

static void add_geometry(Tally *tally, int64_t mode, int64_t vertices, int64_t instances)
{
    int is_known = vertices >= 0 && vertices <= INT32_MAX && instances >= 0 && instances <= INT32_MAX;
    int64_t each = is_known ? primitives(mode, vertices) : -1;
    add(tally, VERTICES, is_known ? vertices * instances : -1);
    add(tally, PRIMITIVES, each < 0 ? -1 : each * instances);
}

static void hide(Tally *tally, unsigned long slots)
{
    for (int slot = 0; slots; slot++, slots >>= 1) {
        if (slots & 1) add(tally, slot, -1);
    }
}

/* measure() gives pairs of slot and amount, and (mode, vertices, instances) for each draw. */
static int add_measured(Counted *self, Tally *tally, PyObject *const *args, size_t count,
                        PyObject *keywords)
{
    PyObject *items = PyObject_Vectorcall(self->measure, args, count, keywords);
    if (items) Py_SETREF(items, PySequence_Fast(items, "measure() must return a sequence"));
    if (!items) {
        if (!PyErr_ExceptionMatches(PyExc_Exception)) return -1;
        PyErr_Clear(); /* arguments of a form that it does not know */
        hide(tally, (1ul << STATISTICS) - 1);
        return 0;
    }
    for (Py_ssize_t index = 0; index < PySequence_Fast_GET_SIZE(items); index++) {
        PyObject *item = PySequence_Fast_GET_ITEM(items, index);
        Py_ssize_t size = PyTuple_Check(item) ? PyTuple_GET_SIZE(item) : 0;
        PyObject *const *values = size ? &PyTuple_GET_ITEM(item, 0) : NULL;
        int64_t first = number(values, size, 0), second = number(values, size, 1);
        if (size == 3) add_geometry(tally, first, second, number(values, size, 2));
        else add(tally, first, second);
    }
    Py_DECREF(items);
    return 0;
}

static void count_call(Counted *self, Drawing *drawing, PyObject *const *args, Py_ssize_t count)
{
    Tally *tally = &drawing->tally;
    add(tally, self->slot, 1);
    hide(tally, self->hides);
    if (self->vertices_at >= 0) {
        int64_t instances = self->instances_at < 0 ? 1 : number(args, count, self->instances_at);
        add_geometry(tally, number(args, count, 0), number(args, count, self->vertices_at), instances);
    }
    if (self->flags & BINDS_PIPELINE) {
        uint64_t pipeline = identity(self, args, count, count - 1);
        if (pipeline != drawing->pipeline) add(tally, PIPELINE_CHANGES, 1);
        drawing->pipeline = pipeline;
    }
    if (self->flags & BINDS_BUFFER && number(args, count, 1)) {
        int64_t target = number(args, count, 0);
        if (target == GL_ARRAY_BUFFER) add(tally, VERTEX_BUFFER_BINDS, 1);
        if (target == GL_ELEMENT_ARRAY_BUFFER) add(tally, INDEX_BUFFER_BINDS, 1);
    }
}

static int before_call(Counted *self, Log *log, PyObject *const *args, Py_ssize_t count)
{
    Drawing *drawing = &log->drawing;
    if (self->flags & ENDS_RUN && run_end(self->recorder, log) < 0) return -1;
    if (self->flags & BINDS_TARGET && (count < 2 || number(args, count, 0) != GL_READ_FRAMEBUFFER)) {
        uint64_t target = identity(self, args, count, count - 1);
        if (run_leave_for(self->recorder, log, target) < 0) return -1;
        if (target != drawing->target) add(&drawing->tally, TARGET_CHANGES, 1);
        drawing->target = target;
    }
    if (!(self->flags & DRAWS)) return 0;
    uint64_t target = self->flags & HAS_OWN_TARGET ? identity(self, args, count, 0) : drawing->target;
    return run_begin(self->recorder, log, target);
}

static PyObject *call_in(Counted *self, Log *log, PyObject *const *args, size_t count,
                         PyObject *keywords)
{
    Drawing *drawing = &log->drawing;
    int is_seen = !drawing->suspended && self->recorder->enabled &&
                  (drawing->is_counting || !(self->flags & NEVER_ALONE));
    if (is_seen) drawing->is_counting = 1;
    if (is_seen && before_call(self, log, args, PyVectorcall_NARGS(count)) < 0) return NULL;
    PyObject *result = PyObject_Vectorcall(self->function, args, count, keywords);
    if (self->flags & RESUMES && drawing->suspended) drawing->suspended--;
    if (!result) return NULL;
    if (self->flags & SUSPENDS) drawing->suspended++;

    if (is_seen) count_call(self, drawing, args, PyVectorcall_NARGS(count));
    int status = is_seen && self->measure ? add_measured(self, &drawing->tally, args, count, keywords) : 0;
    if (!status && self->flags & (DRAWS | RESUMES) && !(self->flags & HOLDS_RUN) && !drawing->suspended)
        status = run_extend(self->recorder, log);
    if (status < 0) Py_CLEAR(result);
    return result;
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
        result = call_in(self, log, args, count, keywords);
        log->drawing.is_in_call = 0;
    }
    Py_DECREF(log);
    return result;
}

static PyObject *Counted_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Counted made = {0};
    if (!PyArg_ParseTuple(args, "O!O(iiiikO)p:Counted", &RecorderType, &made.recorder,
                          &made.function, &made.slot, &made.flags, &made.vertices_at,
                          &made.instances_at, &made.hides, &made.measure, &made.binds))
        return NULL;
    Counted *self = (Counted *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    made.ob_base = self->ob_base;
    made.vectorcall = Counted_call;
    made.measure = made.measure == Py_None ? NULL : Py_NewRef(made.measure);
    Py_INCREF(made.recorder);
    Py_INCREF(made.function);
    *self = made;
    return (PyObject *)self;
}

static PyObject *Counted_bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner))
{
    int binds = ((Counted *)self)->binds && instance && instance != Py_None;
    return binds ? PyMethod_New(self, instance) : Py_NewRef(self);
}

/* In all else it is the function. PyOpenGL's are false where the driver lacks them. */
static PyObject *Counted_getattro(Counted *self, PyObject *name)
{
    if (!PyUnicode_CompareWithASCIIString(name, "__call__")) return Py_NewRef(self);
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
    Py_VISIT(self->measure);
    return 0;
}

static void Counted_dealloc(Counted *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->recorder);
    Py_XDECREF(self->function);
    Py_XDECREF(self->measure);
    Py_TYPE(self)->tp_free(self);
}

static PyNumberMethods Counted_as_number = {.nb_bool = (inquiry)Counted_bool};

PyTypeObject CountedType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Counted",
    .tp_basicsize = sizeof(Counted),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Counted, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_new = Counted_new,
    .tp_descr_get = Counted_bind,
    .tp_getattro = (getattrofunc)Counted_getattro,
    .tp_setattro = (setattrofunc)Counted_setattro,
    .tp_as_number = &Counted_as_number,
    .tp_repr = (reprfunc)Counted_repr,
    .tp_traverse = (traverseproc)Counted_traverse,
    .tp_dealloc = (destructor)Counted_dealloc,
};

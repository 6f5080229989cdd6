/* What Python asks of the sampling of allocations. _native.pyi explains each function. */
#include "allocations.h"

typedef struct {
    int64_t origin, allocated, alive;
} ChangeRecord;

PyObject *start_allocations(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    if (heap_is_on) return PyErr_Format(PyExc_RuntimeError, "allocations are being sampled already");
    if (PyThread_tss_create(&inside_a_hook) || !heap_start()) return PyErr_NoMemory();
    hook_python_allocators();
    Py_RETURN_NONE;
}

PyObject *stop_allocations(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    if (heap_lock()) {
        heap_forget_all();
        heap_is_on = 0;
        heap_unlock();
    }
    unhook_allocators();
    Py_RETURN_NONE;
}

PyObject *take_allocations(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    static ChangeRecord records[MAX_ORIGINS]; /* the GIL guards it, and bytes start no collection */
    int has_missed_frees = heap_is_on && hook_python_allocators();
    if (!heap_lock()) return Py_BuildValue("yii", "", 0, 0);
    if (has_missed_frees) heap_forget_all();
    heap_pace();
    int32_t count = heap->changed_count;
    for (int32_t index = 0; index < count; index++) {
        Change *change = &heap->changes[heap->changed[index]];
        records[index] = (ChangeRecord){heap->changed[index], change->allocated, change->alive};
        *change = (Change){0, 0, 0};
    }
    long long grain = Py_MAX(heap_grain, heap->least_weight), lost = heap->origins.lost;
    heap->origins.lost = heap->changed_count = 0;
    heap_unlock();
    PyObject *packed = PyBytes_FromStringAndSize((char *)records, count * (Py_ssize_t)sizeof(*records));
    return Py_BuildValue("NLL", packed, grain, lost);
}

static PyObject *text_of(Name name) { return PyUnicode_FromKindAndData(name.width, name.characters, name.length); }

/* Returns the origin that Python has numbered, or NULL with an error. */
static const Origin *origin_at(int row)
{
    if (heap && row > 0 && row < heap->origins.origin_count) return &heap->origins.origins[row];
    PyErr_Format(PyExc_IndexError, "no such origin");
    return NULL;
}

PyObject *allocation_origin(PyObject *Py_UNUSED(module), PyObject *args)
{
    int row;
    const Origin *origin = PyArg_ParseTuple(args, "i:allocation_origin", &row) ? origin_at(row) : NULL;
    if (!origin) return NULL;
    const Maker *maker = &heap->origins.makers[origin->maker];
    return Py_BuildValue("NNiKi", text_of(maker->name), text_of(maker->file), origin->line,
                         (unsigned long long)maker->globals, origin->outer);
}

PyObject *set_allocation_owner(PyObject *Py_UNUSED(module), PyObject *args)
{
    int row, owner;
    const Origin *origin = PyArg_ParseTuple(args, "ii:set_allocation_owner", &row, &owner) ? origin_at(row) : NULL;
    if (!origin) return NULL;
    if (heap_lock()) {
        heap->origins.makers[origin->maker].owner = owner;
        heap_unlock();
    }
    Py_RETURN_NONE;
}

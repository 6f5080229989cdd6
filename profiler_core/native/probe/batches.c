/* Calls such as Surface.blits(), which work through an iterable. It may be a generator, so its
 * items are seen as they pass, and each takes from then until the next is asked for. */
#include "probe/spies.h"

#define MAX_ARGUMENTS 4

typedef struct {
    PyObject_HEAD
    Spies *spies;
    PyObject *items, *self; /* `self` is borrowed from the call, which outlasts this */
    PyObject *picked;       /* the item that is being worked on, if it is to be looked at */
    int64_t start_ns;
    int line, number, is_plain; /* no further argument changes what an item means */
} Batch;

static PyObject *next_item(Batch *batch)
{
    Spies *spies = batch->spies;
    if (batch->picked) {
        int64_t ns = quick_now() - batch->start_ns;
        PyObject *item = batch->picked;
        batch->picked = NULL;
        Call call = {batch->self, &item, NULL, 1};
        int status = observe_call(spies, batch->line, batch->number, &call,
                                  batch->is_plain ? Py_True : Py_False, ns);
        Py_DECREF(item);
        if (status < 0) return NULL;
    }
    PyObject *item = PyIter_Next(batch->items);
    if (item && spies->lines && count_is_picked(&spies->counts[batch->line][batch->number])) {
        batch->picked = Py_NewRef(item);
        batch->start_ns = quick_now();
    }
    return item;
}

static void batch_dealloc(Batch *batch)
{
    Py_XDECREF(batch->picked);
    Py_DECREF(batch->items);
    Py_DECREF(batch->spies);
    PyObject_Free(batch);
}

PyTypeObject BatchType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Batch",
    .tp_basicsize = sizeof(Batch),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)batch_dealloc,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = (iternextfunc)next_item,
};

/* fblits() takes flags for all items. The second argument of blits(), a bool, changes no pixel. */
static int is_plain(const Call *call, PyObject *tuple)
{
    if (tuple || call->count == 1) return 1;
    return PyLong_CheckExact(call->arguments[1]) && PyObject_Not(call->arguments[1]);
}

PyObject *call_with_batch(Spies *spies, int line, int number, const Call *call, PyObject *tuple)
{
    const Spy *spy = &all_spies[number];
    PyObject *given = call->count && call->count <= MAX_ARGUMENTS ? call->arguments[0] : Py_None;
    int is_sequence = PyList_CheckExact(given) || PyTuple_CheckExact(given);
    if (!is_sequence && !PyIter_Check(given)) return spy_call_real(spy, call, tuple);

    PyObject *items = is_sequence ? PyObject_GetIter(given) : Py_NewRef(given);
    Batch *batch = items ? PyObject_New(Batch, &BatchType) : NULL;
    if (!batch) {
        Py_XDECREF(items);
        return NULL;
    }
    batch->spies = (Spies *)Py_NewRef(spies);
    batch->items = items;
    batch->self = call->self;
    batch->picked = NULL;
    batch->line = line;
    batch->number = number;
    batch->is_plain = is_plain(call, tuple);

    PyObject *arguments = PyTuple_New(call->count), *result = NULL;
    if (arguments) {
        for (Py_ssize_t index = 0; index < call->count; index++) {
            PyTuple_SET_ITEM(arguments, index, Py_NewRef(index ? call->arguments[index] : (PyObject *)batch));
        }
        Call changed = {call->self, PySequence_Fast_ITEMS(arguments), call->keywords, call->count};
        result = spy_call_real(spy, &changed, tuple ? arguments : NULL);
        Py_DECREF(arguments);
    }
    Py_DECREF(batch);
    return result;
}

/* Writes to the second window's pipe on a thread that stays without the GIL from one parcel to the
 * next: taking the GIL from a busy game costs it more than all else here. link/sender.py uses it. */
#include "native.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <errno.h>
#include <unistd.h>
#endif

#define BUFFER_BYTES (128 * 1024)

typedef struct {
    PyObject_HEAD
    intptr_t pipe; /* a descriptor, or on Windows a handle */
    PyObject *keep, *on_due;
    long long period_ns, due_ns;
    PyObject *parcel; /* a tuple of bytes, which is not replaced while `is_busy` */

    PyThread_type_lock bell;  /* free while `is_rung` */
    PyThread_type_lock mutex; /* for the three flags */
    char is_rung, is_busy, is_recalled;

    size_t buffered;
    char buffer[BUFFER_BYTES];
} Courier;

static void raise_flag(Courier *self, char *flag)
{
    PyThread_acquire_lock(self->mutex, WAIT_LOCK);
    int was_rung = self->is_rung;
    *flag = self->is_rung = 1;
    PyThread_release_lock(self->mutex);
    if (!was_rung) PyThread_release_lock(self->bell);
}

/* Returns what the flag was. */
static int take_flag(Courier *self, char *flag, int lowers)
{
    PyThread_acquire_lock(self->mutex, WAIT_LOCK);
    int was_raised = *flag;
    if (lowers) *flag = 0;
    PyThread_release_lock(self->mutex);
    return was_raised;
}

/* These two return whether the window is still there. */
static int flush(Courier *self)
{
    size_t size = self->buffered;
    self->buffered = 0;
    for (size_t done = 0; done < size;) {
#ifdef _WIN32
        DWORD written = 0;
        if (!WriteFile((HANDLE)self->pipe, self->buffer + done, (DWORD)(size - done), &written, NULL)) return 0;
#else
        ssize_t written = write((int)self->pipe, self->buffer + done, size - done);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return 0;
#endif
        done += (size_t)written;
    }
    return 1;
}

static int write_parcel(Courier *self)
{
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(self->parcel); index++) {
        PyObject *piece = PyTuple_GET_ITEM(self->parcel, index);
        for (size_t done = 0, size = (size_t)PyBytes_GET_SIZE(piece); done < size;) {
            size_t part = Py_MIN(size - done, BUFFER_BYTES - self->buffered);
            memcpy(self->buffer + self->buffered, PyBytes_AS_STRING(piece) + done, part);
            self->buffered += part;
            done += part;
            if (self->buffered == BUFFER_BYTES && !flush(self)) return 0;
        }
    }
    return flush(self);
}

static int carry(Courier *self, long long rest_us)
{
    for (;;) {
        int has_rung = PyThread_acquire_lock_timed(self->bell, rest_us, 0) == PY_LOCK_ACQUIRED;
        if (has_rung) take_flag(self, &self->is_rung, 1);
        if (take_flag(self, &self->is_busy, 0)) {
            if (!write_parcel(self)) return 0;
            take_flag(self, &self->is_busy, 1);
        }
        if (take_flag(self, &self->is_recalled, 1) || !has_rung) return 1;
    }
}

static PyObject *Courier_carry(Courier *self, PyObject *args)
{
    double rest_s;
    if (!PyArg_ParseTuple(args, "d:carry", &rest_s)) return NULL;
    if (!(rest_s >= 0 && rest_s <= 3600)) return PyErr_Format(PyExc_ValueError, "no such rest");
    int is_open;
    Py_INCREF(self); /* if Python exits meanwhile, the parcel must stay */
    Py_BEGIN_ALLOW_THREADS
    is_open = carry(self, (long long)(rest_s * 1e6));
    Py_END_ALLOW_THREADS
    if (!is_open) Py_CLEAR(self->parcel); /* it stays busy, and so takes no other */
    Py_DECREF(self);
    return PyBool_FromLong(is_open);
}

static PyObject *Courier_is_busy(Courier *self, PyObject *Py_UNUSED(ignored))
{
    return PyBool_FromLong(take_flag(self, &self->is_busy, 0));
}

static PyObject *Courier_hand(Courier *self, PyObject *pieces)
{
    PyObject *parcel = PySequence_Tuple(pieces);
    if (!parcel) return NULL;
    int is_sound = !take_flag(self, &self->is_busy, 0);
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(parcel); index++)
        is_sound = is_sound && PyBytes_CheckExact(PyTuple_GET_ITEM(parcel, index));
    if (!is_sound) {
        Py_DECREF(parcel);
        return PyErr_Format(PyExc_ValueError, "a courier takes only bytes, and only when it is free");
    }
    Py_XSETREF(self->parcel, parcel);
    raise_flag(self, &self->is_busy);
    Py_RETURN_NONE;
}

static PyObject *Courier_recall(Courier *self, PyObject *Py_UNUSED(ignored))
{
    raise_flag(self, &self->is_recalled);
    Py_RETURN_NONE;
}

static PyObject *Courier_put(Courier *self, PyObject *frame)
{
    if (!PyTuple_Check(frame) || PyTuple_GET_SIZE(frame) != FIELDS_OF_FRAME)
        return PyErr_Format(PyExc_TypeError, "expected a Frame");
    long long end_ns = PyLong_AsLongLong(PyTuple_GET_ITEM(frame, OF_FRAME_END_NS));
    PyObject *result = end_ns == -1 && PyErr_Occurred() ? NULL : PyObject_CallOneArg(self->keep, frame);
    if (!result || end_ns < self->due_ns) return result;
    Py_DECREF(result);
    self->due_ns = end_ns + self->period_ns;
    return PyObject_CallNoArgs(self->on_due);
}

static PyObject *Courier_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Py_ssize_t pipe;
    PyObject *keep, *on_due;
    long long period_ns;
    if (!PyArg_ParseTuple(args, "nOOL:Courier", &pipe, &keep, &on_due, &period_ns)) return NULL;
    Courier *self = (Courier *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->pipe = pipe;
    self->keep = Py_NewRef(keep);
    self->on_due = Py_NewRef(on_due);
    self->period_ns = period_ns;
    if (!(self->bell = PyThread_allocate_lock()) || !(self->mutex = PyThread_allocate_lock())) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    PyThread_acquire_lock(self->bell, WAIT_LOCK);
    return (PyObject *)self;
}

static int Courier_traverse(Courier *self, visitproc visit, void *arg)
{
    Py_VISIT(self->keep);
    Py_VISIT(self->on_due);
    return 0;
}

static void Courier_dealloc(Courier *self)
{
    PyObject_GC_UnTrack(self);
    Py_DECREF(self->keep);
    Py_DECREF(self->on_due);
    Py_XDECREF(self->parcel);
    if (self->bell) PyThread_free_lock(self->bell);
    if (self->mutex) PyThread_free_lock(self->mutex);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Courier_methods[] = {
    {"put", METHOD(Courier_put), METH_O, NULL},
    {"hand", METHOD(Courier_hand), METH_O, NULL},
    {"is_busy", METHOD(Courier_is_busy), METH_NOARGS, NULL},
    {"carry", METHOD(Courier_carry), METH_VARARGS, NULL},
    {"recall", METHOD(Courier_recall), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject CourierType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Courier",
    .tp_basicsize = sizeof(Courier),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = Courier_new,
    .tp_traverse = (traverseproc)Courier_traverse,
    .tp_dealloc = (destructor)Courier_dealloc,
    .tp_methods = Courier_methods,
};

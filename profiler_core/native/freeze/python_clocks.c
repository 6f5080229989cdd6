/* Stands in for the clocks of the time module. The function objects themselves are changed, so names
 * that were imported earlier follow. The interpreter's own deadlines, for sleeps and locks, do not. */
#include "freeze/freeze.h"

#define CLOCKS 3 /* perf_counter, monotonic and time */

typedef struct {
    PyObject *read_real_ns;
    int64_t hidden_ns, stopped_at_ns;
    PyMethodDef in_seconds, in_ns;
} Clock;

static Clock clocks[CLOCKS];
static int are_stopped;

/* Returns -1 with an exception set on failure. */
static int real_ns(Clock *clock, int64_t *now_ns)
{
    PyObject *reading = PyObject_CallNoArgs(clock->read_real_ns);
    if (!reading) return -1;
    *now_ns = PyLong_AsLongLong(reading);
    Py_DECREF(reading);
    return PyErr_Occurred() ? -1 : 0;
}

static PyObject *read_clock(Clock *clock, int in_seconds)
{
    int64_t now_ns = clock->stopped_at_ns;
    if (!are_stopped) {
        if (real_ns(clock, &now_ns) < 0) return NULL;
        now_ns -= clock->hidden_ns;
    }
    return in_seconds ? PyFloat_FromDouble((double)now_ns / 1e9) : PyLong_FromLongLong(now_ns);
}

#define READER(name, index, in_seconds)                                               \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) \
    {                                                                                 \
        return read_clock(&clocks[index], in_seconds);                                \
    }

READER(first_s, 0, 1)
READER(second_s, 1, 1)
READER(third_s, 2, 1)
READER(first_ns, 0, 0)
READER(second_ns, 1, 0)
READER(third_ns, 2, 0)

static void redirect(PyObject *function, PyMethodDef *ours, PyCFunction reader)
{
    /* Anything else is a stand-in of the game's own, such as a test's fake clock. */
    if (!PyCFunction_CheckExact(function) || PyCFunction_GET_FLAGS(function) != METH_NOARGS) return;
    *ours = *((PyCFunctionObject *)function)->m_ml;
    ours->ml_meth = reader;
    ((PyCFunctionObject *)function)->m_ml = ours;
}

/* Takes a clock's number, its two functions, and one that will go on giving real nanoseconds. */
PyObject *redirect_python_clock(PyObject *Py_UNUSED(module), PyObject *args)
{
    static const PyCFunction in_seconds[CLOCKS] = {first_s, second_s, third_s};
    static const PyCFunction in_ns[CLOCKS] = {first_ns, second_ns, third_ns};
    int index;
    PyObject *seconds, *nanoseconds, *real;
    if (!PyArg_ParseTuple(args, "iOOO", &index, &seconds, &nanoseconds, &real)) return NULL;
    if (index < 0 || index >= CLOCKS) return PyErr_Format(PyExc_ValueError, "no clock %d", index);
    Clock *clock = &clocks[index];
    if (!clock->read_real_ns) {
        clock->read_real_ns = Py_NewRef(real);
        redirect(seconds, &clock->in_seconds, in_seconds[index]);
        redirect(nanoseconds, &clock->in_ns, in_ns[index]);
    }
    Py_RETURN_NONE;
}

/* Stops all redirected clocks, or lets them go on from where they stood. */
PyObject *set_clocks_running(PyObject *Py_UNUSED(module), PyObject *is_running)
{
    int stops = is_running != Py_True;
    if (stops == are_stopped) Py_RETURN_NONE;
    for (Clock *clock = clocks; clock < clocks + CLOCKS; clock++) {
        int64_t now_ns;
        if (!clock->read_real_ns) continue;
        if (real_ns(clock, &now_ns) < 0) return NULL;
        if (stops) clock->stopped_at_ns = now_ns - clock->hidden_ns;
        else clock->hidden_ns = now_ns - clock->stopped_at_ns;
    }
    are_stopped = stops;
    set_library_clock_running(!stops);
    Py_RETURN_NONE;
}

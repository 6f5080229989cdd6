/* Automatic spans on Python 3.12 and later: the callbacks for sys.monitoring.
 *
 * Returning DISABLE takes an instruction's event away, after which it costs nothing. That is
 * never done while a span is open whose end might need the event. Calls and returns can be brought
 * back for one function, and starts cannot, so muted functions are counted by their returns. */
#include "tracer.h"

#if HAS_MONITORING

/* A library's function that gives this many events and no span in a frame is given up. */
#define MAX_CHORES 64

/* What counting one costs, as measured, in the tracer's `event_ns`. */
#define CALL_EVENTS 4
#define RETURN_EVENTS 2

static RawFrame *running(void) { return running_frame(PyThreadState_Get()); }

static Function *running_function(Tracer *self, PyObject *const *args, Py_ssize_t count,
                                  Py_ssize_t least)
{
    if (count < least || !PyCode_Check(args[0]))
        return (Function *)PyErr_Format(PyExc_TypeError, "not a call from sys.monitoring");
    Function *function = known_function(self, args[0]);
    return function ? function : tracer_meet(self, args[0], PyEval_GetGlobals());
}

static PyObject *keep_if(Tracer *self, int is_needed)
{
    return Py_NewRef(is_needed ? Py_None : self->disable);
}

/* Opens the span of a library's Python function, which `caller` calls. */
static PyObject *open_library_span(Tracer *self, Function *function, PyObject *code, RawFrame *caller,
                                   int32_t site)
{
    function->open++; /* first, so that no other thread gives its returns up meanwhile */
    int opened = !function->is_heard && tracer_ask(self->listen_to, code, NULL, NULL) < 0 ? -1 : 0;
    if (!opened) {
        function->is_heard = 1;
        opened = tracer_open(self, frame_token(caller) + PYTHON_CALL, site);
    }
    if (opened <= 0) function->open--;
    return opened < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *start_in_library(Tracer *self, Function *function, PyObject *code)
{
    RawFrame *caller = visible_caller(running());
    int32_t site;
    if (site_of_start(self, function, code, caller, &site) < 0) return NULL;
    if (site != NO_SITE && !is_muted(self, site)) {
        function->has_started = 1;
        return open_library_span(self, function, code, caller, site);
    }
    if (!function->has_started) return keep_if(self, ++function->idle_starts <= MAX_CHORES);
    if (function->has_pinned || tracer_chores(self, function, 1) <= 2 * MAX_CHORES) Py_RETURN_NONE;
    tracer_tell(self, Py_NewRef(code)); /* its sites will have no more spans */
    function->has_started = 0;
    function->idle_starts = MAX_CHORES;
    return keep_if(self, 0);
}

/* PY_START and PY_RESUME. */
static PyObject *Tracer_on_start(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    Function *function = running_function(self, args, count, 1);
    if (!function) return NULL;
    if (!self->recorder->enabled) return keep_if(self, 0);
    if (is_library(function)) return start_in_library(self, function, args[0]);
    if (function->role != GAME || is_muted(self, function->site)) return keep_if(self, 0);
    if (tracer_find_site(self, function, args[0]) < 0) return NULL;
    int opened = tracer_open(self, frame_token(running()), function->site);
    if (opened < 0) return NULL;
    if (opened) function->open++;
    Py_RETURN_NONE;
}

static PyObject *return_in_library(Tracer *self, Function *function, PyObject *code)
{
    RawFrame *caller = visible_caller(running());
    if (function->open && caller && tracer_close(self, frame_token(caller) + PYTHON_CALL)) {
        function->open--;
        Py_RETURN_NONE;
    }
    if (function->is_counted && tracer_spend(self, function, RETURN_EVENTS)) {
        int32_t site;
        if (site_of_start(self, function, code, caller, &site) < 0) return NULL;
        if (site == NO_SITE) Py_RETURN_NONE;
        if (!function->has_started) tracer_mute(self, site, TINY);
        self->trials[site].unspanned++;
        Py_RETURN_NONE;
    }
    if (function->open || tracer_chores(self, function, 1) <= MAX_CHORES) Py_RETURN_NONE;
    function->is_heard = 0;
    return keep_if(self, 0);
}

/* PY_RETURN and PY_YIELD. */
static PyObject *Tracer_on_return(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    Function *function = running_function(self, args, count, 1);
    if (!function) return NULL;
    if (is_library(function)) return return_in_library(self, function, args[0]);
    if (function->open && tracer_close(self, frame_token(running()))) {
        function->open--;
        Py_RETURN_NONE;
    }
    if (!is_muted(self, function->site)) return keep_if(self, function->open || self->recorder->enabled);
    self->trials[function->site].unspanned++;
    return keep_if(self, (function->is_counted && tracer_spend(self, function, RETURN_EVENTS)) || function->open);
}

/* PY_THROW and PY_UNWIND cannot be disabled. */
static PyObject *never_disabling(PyObject *answer)
{
    if (answer) Py_SETREF(answer, Py_NewRef(Py_None));
    return answer;
}

static PyObject *Tracer_on_throw(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    return never_disabling(Tracer_on_start(self, args, count));
}

static PyObject *Tracer_on_unwind(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    return never_disabling(Tracer_on_return(self, args, count));
}

/* CALL, which is on only in the game's code. */
static PyObject *Tracer_on_call(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    Function *function = running_function(self, args, count, 3), *callee = NULL;
    if (!function) return NULL;
    if (!self->recorder->enabled) return keep_if(self, function->open_calls);
    PyObject *python = python_function(args[2]), *code = python ? PyFunction_GET_CODE(python) : NULL;
    if (python && !(callee = tracer_function(self, code, PyFunction_GET_GLOBALS(python)))) return NULL;
    if (python && (!is_library(callee) || makes_generator((PyCodeObject *)code)))
        return keep_if(self, function->open_calls);

    int32_t site;
    long offset = PyLong_AsLong(args[1]);
    if (offset < 0 || site_of_callable(self, function, args[0], (int)(offset / 2), args[2], &site) < 0)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    if (site == NO_SITE) return keep_if(self, function->open_calls);
    if (is_muted(self, site)) {
        self->trials[site].unspanned++;
        return keep_if(self, (function->is_counted && tracer_spend(self, function, CALL_EVENTS)) || function->open_calls);
    }
    if (python) return open_library_span(self, callee, code, running(), site);
    int opened = tracer_open(self, frame_token(running()) + NATIVE_CALL, site);
    if (opened < 0) return NULL;
    if (opened) function->open_calls++;
    Py_RETURN_NONE;
}

/* C_RETURN and C_RAISE. */
static PyObject *Tracer_on_c_return(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    Function *function = running_function(self, args, count, 1);
    if (!function) return NULL;
    if (function->open_calls && tracer_close(self, frame_token(running()) + NATIVE_CALL))
        function->open_calls--;
    Py_RETURN_NONE;
}

PyMethodDef tracer_methods[] = {
    COUNTING_METHODS,
    {"on_start", METHOD(Tracer_on_start), METH_FASTCALL, NULL},
    {"on_return", METHOD(Tracer_on_return), METH_FASTCALL, NULL},
    {"on_throw", METHOD(Tracer_on_throw), METH_FASTCALL, NULL},
    {"on_unwind", METHOD(Tracer_on_unwind), METH_FASTCALL, NULL},
    {"on_call", METHOD(Tracer_on_call), METH_FASTCALL, NULL},
    {"on_c_return", METHOD(Tracer_on_c_return), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

#endif

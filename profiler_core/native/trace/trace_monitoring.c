/* Automatic spans on Python 3.12 and later: the callbacks for sys.monitoring.
 *
 * Returning DISABLE takes an instruction's event away, after which it costs nothing. That is
 * never done while a span is open whose end might need the event. */
#include "tracer.h"

#if HAS_MONITORING

/* A library's function that starts this often in a frame, and not from the game, is given up. */
#define MAX_CHORES 64

static uint64_t running_token(void) { return frame_token(running_frame(PyThreadState_Get())); }

static Function *running_function(Tracer *self, PyObject *const *args, Py_ssize_t count,
                                  Py_ssize_t least)
{
    if (count >= least && PyCode_Check(args[0]))
        return tracer_function(self, args[0], PyEval_GetGlobals());
    return (Function *)PyErr_Format(PyExc_TypeError, "not a call from sys.monitoring");
}

static int is_called_by_game(Tracer *self)
{
    PyFrameObject *frame = PyEval_GetFrame(), *caller = frame ? PyFrame_GetBack(frame) : NULL;
    if (!caller) return 0;
    PyObject *code = (PyObject *)PyFrame_GetCode(caller), *globals = PyFrame_GetGlobals(caller);
    Function *function = tracer_function(self, code, globals);
    int answer = function ? is_game(function) : -1;
    Py_DECREF(code);
    Py_DECREF(globals);
    Py_DECREF(caller);
    return answer;
}

/* PY_START and PY_RESUME. */
static PyObject *Tracer_on_start(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    Function *function = running_function(self, args, count, 1);
    if (!function) return NULL;
    if (function->role == IGNORED || function->role == PART_OF_GAME ||
        is_muted(self, function->site) || !self->recorder->enabled)
        return Py_NewRef(self->disable);
    if (function->role == LIBRARY) {
        int is_wanted = is_called_by_game(self);
        if (is_wanted < 0) return NULL;
        if (!is_wanted && function->site == NO_SITE)
            return Py_NewRef(++function->chores > MAX_CHORES ? self->disable : Py_None);
        if (!is_wanted && tracer_chore(self, function) > MAX_CHORES)
            tracer_mute(self, function->site, TINY);
        if (!is_wanted) Py_RETURN_NONE;
    }
    if (tracer_find_site(self, function, args[0]) < 0) return NULL;
    int opened = tracer_open(self, running_token(), function->site);
    if (opened < 0) return NULL;
    if (opened) function->open++;
    Py_RETURN_NONE;
}

/* PY_RETURN and PY_YIELD. */
static PyObject *Tracer_on_return(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    Function *function = running_function(self, args, count, 1);
    if (!function) return NULL;
    if (function->open && tracer_close(self, running_token())) function->open--;
    int is_over = is_muted(self, function->site) || !self->recorder->enabled;
    return Py_NewRef(is_over && !function->open ? self->disable : Py_None);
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
    Function *function = running_function(self, args, count, 3);
    if (!function) return NULL;
    PyObject *callable = args[2];
    const PyMethodDef *definition = NULL;
    if (PyCFunction_Check(callable)) definition = ((PyCFunctionObject *)callable)->m_ml;
    else if (Py_IS_TYPE(callable, &PyMethodDescr_Type))
        definition = ((PyMethodDescrObject *)callable)->d_method;

    int32_t site = NO_SITE;
    if (definition && self->recorder->enabled &&
        tracer_builtin_site(self, definition, callable, &site) < 0)
        return NULL;
    if (site == NO_SITE) return Py_NewRef(function->open_builtins ? Py_None : self->disable);
    int opened = tracer_open(self, running_token() + 1, site);
    if (opened < 0) return NULL;
    if (opened) function->open_builtins++;
    Py_RETURN_NONE;
}

/* C_RETURN and C_RAISE. */
static PyObject *Tracer_on_c_return(Tracer *self, PyObject *const *args, Py_ssize_t count)
{
    Function *function = running_function(self, args, count, 1);
    if (!function) return NULL;
    if (function->open_builtins && tracer_close(self, running_token() + 1)) function->open_builtins--;
    Py_RETURN_NONE;
}

PyMethodDef tracer_methods[] = {
    {"on_start", METHOD(Tracer_on_start), METH_FASTCALL, NULL},
    {"on_return", METHOD(Tracer_on_return), METH_FASTCALL, NULL},
    {"on_throw", METHOD(Tracer_on_throw), METH_FASTCALL, NULL},
    {"on_unwind", METHOD(Tracer_on_unwind), METH_FASTCALL, NULL},
    {"on_call", METHOD(Tracer_on_call), METH_FASTCALL, NULL},
    {"on_c_return", METHOD(Tracer_on_c_return), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

#endif

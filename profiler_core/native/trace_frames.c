/* Automatic spans on Python 3.11, from a frame-evaluation hook (PEP 523).
 *
 * The hook sees Python functions only. C calls are seen by a profile function, under which
 * bytecode runs half as fast. So that is set only while a function of the game runs that has a
 * span, and a function that executes too many lines in a frame goes without for a while. */
#include "tracer.h"

#if PY_VERSION_HEX < 0x030C0000

#define Py_BUILD_CORE
#include <internal/pycore_frame.h>
#undef Py_BUILD_CORE

/* Under a hook, each Python call takes about 600 bytes of the C stack. Deeper calls run without. */
#define MAX_HOOKED_DEPTH 150
#define MAX_LINES 600 /* a function and frame */
#define MAX_STRIKES 5

static int deep_calls;

static PyObject *evaluate(PyThreadState *thread, _PyInterpreterFrame *frame, int is_throw);
static int on_line(PyObject *ignored, PyFrameObject *frame, int event, PyObject *argument);
static int on_c_call(PyObject *ignored, PyFrameObject *frame, int event, PyObject *argument);

/* PyCodeObject.co_extra. Its accessor would cost a muted function more than all else here. */
typedef struct {
    Py_ssize_t size;
    void *slots[1];
} CodeExtra;

static inline Function *known_function(const Tracer *tracer, const PyCodeObject *code)
{
    const CodeExtra *extra = code->co_extra;
    Function *function = extra && code_slot < extra->size ? extra->slots[code_slot] : NULL;
    return function && function->generation == tracer->generation ? function : NULL;
}

static int is_watching(const PyThreadState *thread)
{
    return thread->c_tracefunc == on_line || thread->c_profilefunc == on_c_call;
}

/* A debugger's or another profiler's function always wins. Returns whether ours are set. */
static int watch(PyThreadState *thread, int is_wanted)
{
    if (thread->c_tracefunc == on_line) thread->c_tracefunc = NULL;
    if (thread->c_profilefunc == on_c_call) thread->c_profilefunc = NULL;
    int is_taken = thread->c_tracefunc || thread->c_profilefunc;
    if (is_wanted && !is_taken) {
        thread->c_tracefunc = on_line;
        thread->c_profilefunc = on_c_call;
    }
    thread->cframe->use_tracing = !thread->tracing && (is_taken || is_wanted) ? 255 : 0;
    return is_wanted && !is_taken;
}

static int wants_watching(const Tracer *tracer, const Function *function)
{
    return function && function->role == GAME && !is_muted(tracer, function->site) &&
           tracer->frame_number >= function->rest_until_frame && tracer->recorder->enabled;
}

static int on_line(PyObject *Py_UNUSED(ignored), PyFrameObject *frame, int event,
                   PyObject *Py_UNUSED(argument))
{
    PyThreadState *thread = PyThreadState_Get();
    Tracer *tracer = active_tracer;
    Function *function = tracer ? known_function(tracer, frame->f_frame->f_code) : NULL;
    if (function && event == PyTrace_LINE && tracer_chore(tracer, function) > MAX_LINES) {
        /* Loading may be all that there was to it, so the first rests are short. */
        function->rest_until_frame = tracer->frame_number + (1u << 2 * function->strikes);
        function->strikes += function->strikes < MAX_STRIKES;
    }
    if (thread->c_profilefunc != on_c_call && tracer) /* replaced, in the very call it watched */
        tracer_close(tracer, frame_token(frame->f_frame) + 1);
    if (thread->c_profilefunc != on_c_call || !wants_watching(tracer, function)) watch(thread, 0);
    return 0;
}

static int on_c_call(PyObject *Py_UNUSED(ignored), PyFrameObject *frame, int event,
                     PyObject *callable)
{
    PyThreadState *thread = PyThreadState_Get();
    Tracer *tracer = active_tracer;
    uint64_t token = frame_token(frame->f_frame) + 1;
    if (tracer && (event == PyTrace_C_RETURN || event == PyTrace_C_EXCEPTION))
        tracer_close(tracer, token);
    if (!tracer || thread->c_tracefunc != on_line) return watch(thread, 0);
    if (event != PyTrace_C_CALL || !PyCFunction_Check(callable) || !tracer->recorder->enabled)
        return 0;
    int32_t site;
    Py_INCREF(tracer);
    int status = tracer_builtin_site(tracer, ((PyCFunctionObject *)callable)->m_ml, callable, &site);
    if (status == 0 && site != NO_SITE && tracer_open(tracer, token, site) < 0) status = -1;
    Py_DECREF(tracer);
    return status;
}

static Function *function_of(Tracer *tracer, _PyInterpreterFrame *frame)
{
    Function *function = known_function(tracer, frame->f_code);
    return function ? function : tracer_function(tracer, (PyObject *)frame->f_code, frame->f_globals);
}

/* Returns whether a span is open, or -1 on error. */
static int enter(Tracer *tracer, _PyInterpreterFrame *frame, _PyInterpreterFrame *caller)
{
    Function *function = function_of(tracer, frame);
    Function *calling = function && caller ? function_of(tracer, caller) : NULL;
    if (!function || (caller && !calling)) return -1;
    int is_wanted = function->role == GAME || (function->role == LIBRARY && calling && is_game(calling));
    /* Calling a generator function runs its frame too, only to make the generator. */
    int only_makes = frame->f_code->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR) &&
                     frame->owner != FRAME_OWNED_BY_GENERATOR;
    if (!is_wanted || only_makes || is_muted(tracer, function->site) || !tracer->recorder->enabled)
        return 0;
    if (tracer_find_site(tracer, function, (PyObject *)frame->f_code) < 0) return -1;
    return tracer_open(tracer, frame_token(frame), function->site);
}

static Py_NO_INLINE PyObject *evaluate_deep(PyThreadState *thread, _PyInterpreterFrame *frame,
                                            int is_throw)
{
    PyInterpreterState *interpreter = thread->interp;
    deep_calls++;
    _PyInterpreterState_SetEvalFrameFunc(interpreter, _PyEval_EvalFrameDefault);
    PyObject *result = _PyEval_EvalFrameDefault(thread, frame, is_throw);
    if (!--deep_calls && active_tracer &&
        _PyInterpreterState_GetEvalFrameFunc(interpreter) == _PyEval_EvalFrameDefault)
        _PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate);
    return result;
}

static inline int is_deep(const PyThreadState *thread)
{
    return thread->recursion_limit - thread->recursion_remaining > MAX_HOOKED_DEPTH;
}

static Py_NO_INLINE PyObject *evaluate_traced(Tracer *tracer, PyThreadState *thread,
                                              _PyInterpreterFrame *frame, int is_throw)
{
    _PyInterpreterFrame *caller = thread->cframe->current_frame;
    int was_watching = is_watching(thread), goes_deep = is_deep(thread), is_open = 0;
    if (was_watching) watch(thread, 0);
    Py_INCREF(tracer);
    if (goes_deep) {
        tracer->too_deep++;
    } else {
        PyObject *type = NULL, *value = NULL, *traceback = NULL;
        if (is_throw) PyErr_Fetch(&type, &value, &traceback);
        is_open = enter(tracer, frame, caller);
        if (is_open < 0) { /* such as Ctrl+C, while we were asking tracer.py */
            _PyErr_ChainExceptions(type, value, traceback);
            is_throw = 1;
        } else if (is_throw) {
            PyErr_Restore(type, value, traceback);
        }
    }

    PyObject *result = NULL;
    if (is_open >= 0 || frame->owner == FRAME_OWNED_BY_GENERATOR) {
        if (is_open > 0 && wants_watching(tracer, known_function(tracer, frame->f_code)))
            watch(thread, 1);
        result = (goes_deep ? evaluate_deep : _PyEval_EvalFrameDefault)(thread, frame, is_throw);
    }
    if (is_open > 0) tracer_close(tracer, frame_token(frame));

    int is_wanted = tracer == active_tracer && caller &&
                    (was_watching || wants_watching(tracer, known_function(tracer, caller->f_code)));
    if ((is_wanted || is_watching(thread)) && !watch(thread, is_wanted) && was_watching)
        tracer_close(tracer, frame_token(caller) + 1); /* its return will not be reported */
    Py_DECREF(tracer);
    return result;
}

static PyObject *evaluate(PyThreadState *thread, _PyInterpreterFrame *frame, int is_throw)
{
    Tracer *tracer = active_tracer;
    if (tracer && !thread->tracing) {
        const Function *function = known_function(tracer, frame->f_code);
        if (!function || !is_muted(tracer, function->site) || is_watching(thread) || is_deep(thread))
            return evaluate_traced(tracer, thread, frame, is_throw);
    }
    return _PyEval_EvalFrameDefault(thread, frame, is_throw);
}

static _PyFrameEvalFunction current_hook(void)
{
    return _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get());
}

/* Returns False if another tool has the hook. */
static PyObject *Tracer_hook(Tracer *self, PyObject *Py_UNUSED(ignored))
{
    if (active_tracer || current_hook() != _PyEval_EvalFrameDefault) Py_RETURN_FALSE;
    active_tracer = (Tracer *)Py_NewRef(self);
    if (!deep_calls) _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), evaluate);
    Py_RETURN_TRUE;
}

static PyObject *Tracer_unhook(Tracer *self, PyObject *Py_UNUSED(ignored))
{
    if (active_tracer != self) Py_RETURN_NONE;
    if (current_hook() == evaluate)
        _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), _PyEval_EvalFrameDefault);
    Py_CLEAR(active_tracer);
    Py_RETURN_NONE;
}

static PyObject *Tracer_is_hooked(Tracer *Py_UNUSED(self), PyObject *Py_UNUSED(ignored))
{
    return PyBool_FromLong(deep_calls || current_hook() == evaluate);
}

PyMethodDef tracer_methods[] = {
    {"hook", METHOD(Tracer_hook), METH_NOARGS, NULL},
    {"unhook", METHOD(Tracer_unhook), METH_NOARGS, NULL},
    {"is_hooked", METHOD(Tracer_is_hooked), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

#endif

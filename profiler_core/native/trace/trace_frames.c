/* Automatic spans on Python 3.11, from a frame-evaluation hook (PEP 523).
 *
 * The hook sees Python functions only: trace_steps.c has the rest. Any hook keeps the interpreter
 * from inlining calls, so ours steps aside inside a quiet function: a muted one, in whose calls
 * nothing has had a span. */
#include "tracer.h"

#if !HAS_MONITORING

/* Under a hook, each Python call takes about 600 bytes of the C stack. Deeper calls run without. */
#define MAX_HOOKED_DEPTH 150
#define QUIET_CALLS 200

static int unhooked_calls;

static PyObject *evaluate(PyThreadState *thread, RawFrame *frame, int is_throw);

static inline int is_watching(const PyThreadState *thread) { return trace_function(thread) == on_step; }
static inline int is_deep(const PyThreadState *thread) { return call_depth(thread) > MAX_HOOKED_DEPTH; }

static inline Function *function_in(const Tracer *tracer, const RawFrame *frame)
{
    return known_function(tracer, (PyObject *)code_of(frame));
}

/* Calling a generator function runs its frame too, only to make the generator. */
static inline int only_makes_generator(const RawFrame *frame)
{
    return makes_generator(code_of(frame)) && !is_in_generator(frame);
}

/* Returns whether a span is open, and gives its token. Returns -1 on error. */
static int enter(Tracer *tracer, RawFrame *frame, RawFrame *caller, uint64_t *token)
{
    PyObject *code = (PyObject *)code_of(frame);
    Function *function = tracer_function(tracer, code, globals_of(frame));
    /* The caller is new to us if it was running before we came. */
    if (!function || (caller && !tracer_function(tracer, (PyObject *)code_of(caller), globals_of(caller))))
        return -1;
    if (only_makes_generator(frame) || !tracer->recorder->enabled) return 0;
    int32_t site = NO_SITE;
    if (function->role == GAME) {
        if (tracer_find_site(tracer, function, code) < 0) return -1;
        site = function->site;
    } else if (is_library(function) && site_of_start(tracer, function, code, caller, &site) < 0) {
        return -1;
    }
    if (function->is_counted) {
        function->entries++;
        if (!function->is_cut) function->whole_entries++;
    }
    if (site == NO_SITE) return 0;
    if (!is_muted(tracer, site)) return tracer_open(tracer, *token = frame_token(frame), site);
    tracer->trials[site].unspanned++;
    if (function->role == GAME && !function->may_be_quiet) tracer->noise++;
    return 0;
}

static Py_NO_INLINE PyObject *evaluate_unhooked(PyThreadState *thread, RawFrame *frame, int is_throw)
{
    PyInterpreterState *interpreter = thread->interp;
    unhooked_calls++;
    set_frame_hook(interpreter, evaluate_plainly);
    PyObject *result = evaluate_plainly(thread, frame, is_throw);
    if (!--unhooked_calls && active_tracer && frame_hook_of(interpreter) == evaluate_plainly)
        set_frame_hook(interpreter, evaluate);
    return result;
}

static Py_NO_INLINE PyObject *evaluate_traced(Tracer *tracer, PyThreadState *thread,
                                              RawFrame *frame, int is_throw)
{
    RawFrame *caller = running_frame(thread);
    int was_watching = is_watching(thread), goes_deep = is_deep(thread), is_open = 0;
    uint64_t token = 0;
    if (was_watching) watch(thread, caller, 0);
    Py_INCREF(tracer);
    if (goes_deep) {
        tracer->too_deep++;
    } else {
        PyObject *type = NULL, *value = NULL, *traceback = NULL;
        if (is_throw) PyErr_Fetch(&type, &value, &traceback);
        is_open = enter(tracer, frame, caller, &token);
        if (is_open < 0) { /* such as Ctrl+C, while we were asking Python */
            chain_exceptions(type, value, traceback);
            is_throw = 1;
        } else if (is_throw) {
            PyErr_Restore(type, value, traceback);
        }
    }

    PyObject *result = NULL;
    if (is_open >= 0 || is_in_generator(frame)) {
        if (!goes_deep && !only_makes_generator(frame) &&
            wants_watching(tracer, function_in(tracer, frame), code_of(frame)))
            watch(thread, frame, 1);
        result = (goes_deep ? evaluate_unhooked : evaluate_plainly)(thread, frame, is_throw);
    }
    if (is_open > 0) tracer_close(tracer, token);

    Function *calling = caller ? function_in(tracer, caller) : NULL;
    int is_wanted = tracer == active_tracer && calling &&
                    (was_watching || wants_watching(tracer, calling, code_of(caller)));
    if (is_wanted && !was_watching) PyEval_GetFrame(); /* it needs an object, to be watched mid-line */
    if ((is_wanted || is_watching(thread)) && !watch(thread, caller, is_wanted) && was_watching &&
        tracer_close(tracer, frame_token(caller) + NATIVE_CALL) && calling)
        calling->open_calls--; /* its end will not be reported */
    Py_DECREF(tracer);
    return result;
}

/* Finds out whether a muted function is quiet, and has calls that would gain by it. */
static Py_NO_INLINE PyObject *evaluate_on_probation(Tracer *tracer, Function *function,
                                                    PyThreadState *thread, RawFrame *frame, int is_throw)
{
    uint32_t noise = tracer->noise;
    unsigned long long calls = tracer->muted_calls;
    Py_INCREF(tracer);
    PyObject *result = evaluate_plainly(thread, frame, is_throw);
    if (tracer->noise != noise) function->may_be_quiet = 0;
    else if (function->quiet_calls < QUIET_CALLS) function->quiet_calls++;
    if (tracer->muted_calls != calls) function->has_callees = 1;
    Py_DECREF(tracer);
    return result;
}

static inline int is_calling_library(const Tracer *tracer, const RawFrame *caller)
{
    const Function *calling = caller ? function_in(tracer, caller) : NULL;
    return calling && (calling->role == LIBRARY || calling->role == IGNORED);
}

static PyObject *evaluate(PyThreadState *thread, RawFrame *frame, int is_throw)
{
    Tracer *tracer = active_tracer;
    if (!tracer || is_inside_tracer(thread)) return evaluate_plainly(thread, frame, is_throw);
    Function *function = function_in(tracer, frame);
    if (!function || is_watching(thread) || is_deep(thread))
        return evaluate_traced(tracer, thread, frame, is_throw);
    if (function->role != GAME) {
        int is_internal = !is_game(function) && is_calling_library(tracer, running_frame(thread));
        return is_internal ? evaluate_plainly(thread, frame, is_throw)
                           : evaluate_traced(tracer, thread, frame, is_throw);
    }
    if (!is_muted(tracer, function->site) || function->is_counted || function->has_pinned)
        return evaluate_traced(tracer, thread, frame, is_throw);
    if (only_makes_generator(frame)) return evaluate_plainly(thread, frame, is_throw);

    tracer->trials[function->site].unspanned++;
    tracer->muted_calls++;
    if (!function->may_be_quiet) {
        tracer->noise++;
    } else if (function->quiet_calls < QUIET_CALLS || (function->has_callees && !tracer->may_unhook)) {
        return evaluate_on_probation(tracer, function, thread, frame, is_throw);
    } else if (function->has_callees && is_only_thread(thread)) { /* all threads share the hook */
        return evaluate_unhooked(thread, frame, is_throw);
    }
    return evaluate_plainly(thread, frame, is_throw);
}

static FrameHook current_hook(void)
{
    return frame_hook_of(PyInterpreterState_Get());
}

/* Returns False if another tool has the hook. */
static PyObject *Tracer_hook(Tracer *self, PyObject *Py_UNUSED(ignored))
{
    if (active_tracer || current_hook() != evaluate_plainly) Py_RETURN_FALSE;
    active_tracer = (Tracer *)Py_NewRef(self);
    if (!unhooked_calls) set_frame_hook(PyInterpreterState_Get(), evaluate);
    Py_RETURN_TRUE;
}

static PyObject *Tracer_unhook(Tracer *self, PyObject *Py_UNUSED(ignored))
{
    if (active_tracer != self) Py_RETURN_NONE;
    if (current_hook() == evaluate)
        set_frame_hook(PyInterpreterState_Get(), evaluate_plainly);
    Py_CLEAR(active_tracer);
    Py_RETURN_NONE;
}

static PyObject *Tracer_is_hooked(Tracer *Py_UNUSED(self), PyObject *Py_UNUSED(ignored))
{
    return PyBool_FromLong(unhooked_calls || current_hook() == evaluate);
}

/* The greenlet that goes on may have been watched. If it was not, its first step ends this. */
static PyObject *Tracer_hook_after_switch(Tracer *Py_UNUSED(self), PyObject *Py_UNUSED(ignored))
{
    watch(PyThreadState_Get(), NULL, 1);
    Py_RETURN_NONE;
}

static PyObject *Tracer_hook_may_leave(Tracer *self, PyObject *args)
{
    PyObject *code;
    int may_be_quiet;
    if (!PyArg_ParseTuple(args, "O!p", &PyCode_Type, &code, &may_be_quiet)) return NULL;
    Function *function = known_function(self, code);
    if (!function) Py_RETURN_NONE;
    function->may_be_quiet = (char)may_be_quiet;
    function->quiet_calls = 0;
    Py_RETURN_NONE;
}

/* Returns whether a function has calls that were never watched, or that would have spans. */
static PyObject *Tracer_has_unseen_calls(Tracer *self, PyObject *code)
{
    const Function *function = PyCode_Check(code) ? known_function(self, code) : NULL;
    return PyBool_FromLong(function && function->idle_calls < function->calls);
}

PyMethodDef tracer_methods[] = {
    COUNTING_METHODS,
    {"hook", METHOD(Tracer_hook), METH_NOARGS, NULL},
    {"unhook", METHOD(Tracer_unhook), METH_NOARGS, NULL},
    {"is_hooked", METHOD(Tracer_is_hooked), METH_NOARGS, NULL},
    {"hook_after_switch", METHOD(Tracer_hook_after_switch), METH_NOARGS, NULL},
    {"hook_may_leave", METHOD(Tracer_hook_may_leave), METH_VARARGS, NULL},
    {"has_unseen_calls", METHOD(Tracer_has_unseen_calls), METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

#endif

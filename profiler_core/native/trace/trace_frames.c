/* Automatic spans on Python 3.11, from a frame-evaluation hook (PEP 523).
 *
 * The hook sees Python functions only. C calls are seen by a profile function, under which
 * bytecode runs half as fast. So that is set only while a function of the game runs that has a
 * span, and a function that executes too many lines in a frame goes without for a while. */
#include "tracer.h"

#if !HAS_MONITORING

/* Under a hook, each Python call takes about 600 bytes of the C stack. Deeper calls run without. */
#define MAX_HOOKED_DEPTH 150
#define MAX_LINES 600 /* a function and frame */
#define MAX_STRIKES 5

static int deep_calls;

static PyObject *evaluate(PyThreadState *thread, RawFrame *frame, int is_throw);
static int on_line(PyObject *ignored, PyFrameObject *frame, int event, PyObject *argument);
static int on_c_call(PyObject *ignored, PyFrameObject *frame, int event, PyObject *argument);

static inline Function *known_function(const Tracer *tracer, const PyCodeObject *code)
{
    Function *function = code_extra(code, code_slot);
    return function && function->generation == tracer->generation ? function : NULL;
}

static int is_watching(const PyThreadState *thread)
{
    return trace_function(thread) == on_line || profile_function(thread) == on_c_call;
}

/* A debugger's or another profiler's function always wins. Returns whether ours are set. */
static int watch(PyThreadState *thread, int is_wanted)
{
    Py_tracefunc trace = trace_function(thread), profile = profile_function(thread);
    if (trace == on_line) trace = NULL;
    if (profile == on_c_call) profile = NULL;
    int is_ours = is_wanted && !trace && !profile;
    set_trace_functions(thread, is_ours ? on_line : trace, is_ours ? on_c_call : profile);
    return is_ours;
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
    Function *function = tracer ? known_function(tracer, code_of(raw_frame_of(frame))) : NULL;
    if (function && event == PyTrace_LINE && tracer_chore(tracer, function) > MAX_LINES) {
        /* Loading may be all that there was to it, so the first rests are short. */
        function->rest_until_frame = tracer->frame_number + (1u << 2 * function->strikes);
        if (function->strikes < MAX_STRIKES) function->strikes++;
    }
    if (profile_function(thread) != on_c_call && tracer) /* replaced, in the very call it watched */
        tracer_close(tracer, frame_token(raw_frame_of(frame)) + 1);
    if (profile_function(thread) != on_c_call || !wants_watching(tracer, function)) watch(thread, 0);
    return 0;
}

static int on_c_call(PyObject *Py_UNUSED(ignored), PyFrameObject *frame, int event,
                     PyObject *callable)
{
    PyThreadState *thread = PyThreadState_Get();
    Tracer *tracer = active_tracer;
    uint64_t token = frame_token(raw_frame_of(frame)) + 1;
    if (tracer && (event == PyTrace_C_RETURN || event == PyTrace_C_EXCEPTION))
        tracer_close(tracer, token);
    if (!tracer || trace_function(thread) != on_line) return watch(thread, 0);
    if (event != PyTrace_C_CALL || !PyCFunction_Check(callable) || !tracer->recorder->enabled)
        return 0;
    int32_t site;
    Py_INCREF(tracer);
    int status = tracer_builtin_site(tracer, ((PyCFunctionObject *)callable)->m_ml, callable, &site);
    if (status == 0 && site != NO_SITE && tracer_open(tracer, token, site) < 0) status = -1;
    Py_DECREF(tracer);
    return status;
}

static Function *function_of(Tracer *tracer, RawFrame *frame)
{
    Function *function = known_function(tracer, code_of(frame));
    return function ? function : tracer_function(tracer, (PyObject *)code_of(frame), globals_of(frame));
}

/* Returns whether a span is open, or -1 on error. */
static int enter(Tracer *tracer, RawFrame *frame, RawFrame *caller)
{
    Function *function = function_of(tracer, frame);
    Function *calling = function && caller ? function_of(tracer, caller) : NULL;
    if (!function || (caller && !calling)) return -1;
    int is_wanted = function->role == GAME || (function->role == LIBRARY && calling && is_game(calling));
    /* Calling a generator function runs its frame too, only to make the generator. */
    int only_makes = code_of(frame)->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR) &&
                     !is_in_generator(frame);
    if (!is_wanted || only_makes || is_muted(tracer, function->site) || !tracer->recorder->enabled)
        return 0;
    if (tracer_find_site(tracer, function, (PyObject *)code_of(frame)) < 0) return -1;
    return tracer_open(tracer, frame_token(frame), function->site);
}

static Py_NO_INLINE PyObject *evaluate_deep(PyThreadState *thread, RawFrame *frame,
                                            int is_throw)
{
    PyInterpreterState *interpreter = thread->interp;
    deep_calls++;
    set_frame_hook(interpreter, evaluate_plainly);
    PyObject *result = evaluate_plainly(thread, frame, is_throw);
    if (!--deep_calls && active_tracer &&
        frame_hook_of(interpreter) == evaluate_plainly)
        set_frame_hook(interpreter, evaluate);
    return result;
}

static inline int is_deep(const PyThreadState *thread)
{
    return call_depth(thread) > MAX_HOOKED_DEPTH;
}

static Py_NO_INLINE PyObject *evaluate_traced(Tracer *tracer, PyThreadState *thread,
                                              RawFrame *frame, int is_throw)
{
    RawFrame *caller = running_frame(thread);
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
            chain_exceptions(type, value, traceback);
            is_throw = 1;
        } else if (is_throw) {
            PyErr_Restore(type, value, traceback);
        }
    }

    PyObject *result = NULL;
    if (is_open >= 0 || is_in_generator(frame)) {
        if (is_open > 0 && wants_watching(tracer, known_function(tracer, code_of(frame))))
            watch(thread, 1);
        result = (goes_deep ? evaluate_deep : evaluate_plainly)(thread, frame, is_throw);
    }
    if (is_open > 0) tracer_close(tracer, frame_token(frame));

    int is_wanted = tracer == active_tracer && caller &&
                    (was_watching || wants_watching(tracer, known_function(tracer, code_of(caller))));
    if ((is_wanted || is_watching(thread)) && !watch(thread, is_wanted) && was_watching)
        tracer_close(tracer, frame_token(caller) + 1); /* its return will not be reported */
    Py_DECREF(tracer);
    return result;
}

static PyObject *evaluate(PyThreadState *thread, RawFrame *frame, int is_throw)
{
    Tracer *tracer = active_tracer;
    if (tracer && !is_inside_tracer(thread)) {
        const Function *function = known_function(tracer, code_of(frame));
        if (!function || !is_muted(tracer, function->site) || is_watching(thread) || is_deep(thread))
            return evaluate_traced(tracer, thread, frame, is_throw);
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
    if (!deep_calls) set_frame_hook(PyInterpreterState_Get(), evaluate);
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
    return PyBool_FromLong(deep_calls || current_hook() == evaluate);
}

PyMethodDef tracer_methods[] = {
    {"hook", METHOD(Tracer_hook), METH_NOARGS, NULL},
    {"unhook", METHOD(Tracer_unhook), METH_NOARGS, NULL},
    {"is_hooked", METHOD(Tracer_is_hooked), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

#endif

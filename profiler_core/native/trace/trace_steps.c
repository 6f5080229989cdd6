/* The game's calls of native code on Python 3.11, which the frame hook cannot see.
 *
 * A profile function would miss classes, ctypes and cffi. So a trace function watches each
 * instruction, which is slow: it is set only while a function of the game runs that may yet make
 * a call with a span, and a function that takes too many steps in a frame goes without. */
#include "tracer.h"

#if !HAS_MONITORING

#define ENTRY_STEPS 20 /* what it costs to begin watching a call, in steps */
#define MAX_STRIKES 5

static int count_calls(PyCodeObject *code)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *bytecode = PyCode_GetCode(code);
    int calls = 0;
    for (Py_ssize_t at = 0; bytecode && at < PyBytes_GET_SIZE(bytecode); at += 2)
        if (is_call_opcode((unsigned char)PyBytes_AS_STRING(bytecode)[at])) calls++;
    Py_XDECREF(bytecode);
    PyErr_Restore(type, value, traceback);
    return calls;
}

static int gives_spans(const Tracer *tracer, const Function *function)
{
    return function->has_pinned ||
           (!is_muted(tracer, function->site) && tracer->frame_number >= function->rest_until_frame);
}

static int is_counting(const Function *function) { return function->is_counted && !function->is_cut; }

int wants_watching(const Tracer *tracer, Function *function, PyCodeObject *code)
{
    if (!function || !is_game(function) || !tracer->recorder->enabled) return 0;
    if (function->calls < 0) function->calls = count_calls(code);
    if (function->epoch != tracer->epoch) {
        function->epoch = tracer->epoch;
        function->idle_calls = 0;
    }
    return is_counting(function) ||
           (function->idle_calls < function->calls && gives_spans(tracer, function));
}

/* Starts or stops watching `frame`, which is the running one. A debugger's or another profiler's
 * function always wins. Returns whether ours is set. */
int watch(PyThreadState *thread, RawFrame *frame, int is_wanted)
{
    Py_tracefunc trace = trace_function(thread);
    int was_ours = trace == on_step;
    int is_ours = is_wanted && (was_ours || !trace) && !profile_function(thread);
    if (is_ours || was_ours) {
        set_trace_function(thread, is_ours ? on_step : NULL);
        if (frame) report_instructions(frame, is_ours);
    }
    return is_ours;
}

/* Notes whether an instruction can still give a span. */
static void review(const Tracer *tracer, Function *function, int unit)
{
    if (unit >= function->units) return;
    Instruction *instruction = &function->instructions[unit];
    int is_idle = 1, was_idle = instruction->idle_epoch == function->epoch;
    for (const Callee *callee = instruction->callees; callee; callee = callee->next)
        if (callee->is_announced && callee->site != NO_SITE && !is_muted(tracer, callee->site)) is_idle = 0;
    if (is_idle != was_idle) function->idle_calls += is_idle ? 1 : -1;
    instruction->idle_epoch = is_idle ? function->epoch : 0;
}

static int on_call(Tracer *tracer, Function *function, RawFrame *frame, PyObject *callable)
{
    /* A debugger must not be sent instructions. The next line asks for them again. */
    if (PyCFunction_Check(callable) && ((PyCFunctionObject *)callable)->m_ml->ml_name[0] == 's' &&
        !strcmp(((PyCFunctionObject *)callable)->m_ml->ml_name, "settrace"))
        report_instructions(frame, 0);
    int32_t site;
    int unit = frame_unit(frame);
    if (site_of_callable(tracer, function, (PyObject *)code_of(frame), unit, callable, &site) < 0) return -1;
    if (site != NO_SITE && !gives_spans(tracer, function)) tracer_mute(tracer, site, UNWATCHED);
    review(tracer, function, unit);
    if (site == NO_SITE) return 0;
    if (is_muted(tracer, site)) {
        if (!function->is_cut) tracer->trials[site].unspanned++;
        return 0;
    }
    int opened = tracer_open(tracer, frame_token(frame) + NATIVE_CALL, site);
    if (opened > 0) function->open_calls++;
    return opened < 0 ? -1 : 0;
}

/* Loading may be all that there was to it, so the first rest is short and mutes nothing. */
static void rest(Tracer *tracer, Function *function, PyCodeObject *code)
{
    function->rest_until_frame = tracer->frame_number + (1u << 2 * function->strikes);
    if (function->strikes) tracer_tell(tracer, Py_NewRef(code));
    if (function->strikes < MAX_STRIKES) function->strikes++;
}

int on_step(PyObject *Py_UNUSED(ignored), PyFrameObject *object, int event, PyObject *Py_UNUSED(argument))
{
    Tracer *tracer = active_tracer;
    RawFrame *frame = raw_frame_of(object);
    Function *function = tracer ? known_function(tracer, (PyObject *)code_of(frame)) : NULL;
    if (!function) return watch(PyThreadState_Get(), frame, 0);
    if (function->open_calls && tracer_close(tracer, frame_token(frame) + NATIVE_CALL)) function->open_calls--;

    if (event == PyTrace_OPCODE) {
        function->steps++;
        PyObject *callable = about_to_call(frame);
        if (!callable || !tracer->recorder->enabled) return 0;
        Py_INCREF(tracer);
        int status = on_call(tracer, function, frame, callable);
        Py_DECREF(tracer);
        return status;
    }
    uint32_t steps = function->steps + (event == PyTrace_CALL ? ENTRY_STEPS : 1);
    function->steps = 0;
    if (is_counting(function)) tracer_spend(tracer, function, (int)steps);
    else if (!function->has_pinned && gives_spans(tracer, function) &&
             tracer_chores(tracer, function, steps) > MAX_STEPS)
        rest(tracer, function, code_of(frame));
    PyThreadState *thread = PyThreadState_Get();
    if (profile_function(thread) || !wants_watching(tracer, function, code_of(frame))) watch(thread, frame, 0);
    else report_instructions(frame, event != PyTrace_RETURN);
    return 0;
}

#endif

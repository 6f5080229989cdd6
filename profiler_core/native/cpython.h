/* Everything that depends on CPython's version or on its private fields. No other file does. */
#ifndef FRAMESCOPE_CPYTHON_H
#define FRAMESCOPE_CPYTHON_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stddef.h>
#include <stdint.h>
#include <structmember.h>

#define SINCE_PYTHON(minor) (PY_VERSION_HEX >= (0x03000000 | (minor) << 16))

#define HAS_MONITORING SINCE_PYTHON(12)      /* before sys.monitoring, there is the frame hook */
#define WITH_BINDS_METHODS (!SINCE_PYTHON(14)) /* `with` allocates one for __enter__ and __exit__ */

#if !SINCE_PYTHON(12)
#define Py_BUILD_CORE
#include <internal/pycore_frame.h>
#undef Py_BUILD_CORE
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#endif

typedef struct _PyInterpreterFrame RawFrame; /* a running call, which has no frame object yet */

/* Returns time.perf_counter_ns(). It needs no GIL. */
static inline int64_t perf_counter_ns(void)
{
#if SINCE_PYTHON(13)
    PyTime_t now;
    (void)PyTime_PerfCounterRaw(&now);
    return now;
#else
    return _PyTime_GetPerfCounter();
#endif
}

/* Returns a string's hash, or -1 on error. It is quicker than PyObject_Hash(). */
static inline Py_hash_t text_hash(PyObject *text)
{
    Py_hash_t hash = ((PyASCIIObject *)text)->hash;
    return hash == -1 ? PyObject_Hash(text) : hash;
}

/* Returns a tuple, or an instance of a subclass, whose items are still to be set. */
static inline PyObject *new_tuple_of(PyTypeObject *type, Py_ssize_t count)
{
    if (type == &PyTuple_Type) return PyTuple_New(count);
    PyObject *tuple = PyType_GenericAlloc(type, count);
#if SINCE_PYTHON(14)
    if (tuple) ((PyTupleObject *)tuple)->ob_hash = -1; /* 0 would pass for a cached hash */
#endif
    return tuple;
}

/* Returns a number that, unlike an ident, no later thread of this interpreter gets. */
static inline uint64_t thread_serial(const PyThreadState *thread) { return thread->id; }

/* Returns the thread's own dict, borrowed, or NULL if it has none yet. */
static inline PyObject *thread_dict(const PyThreadState *thread) { return thread->dict; }

static inline RawFrame *running_frame(const PyThreadState *thread)
{
#if SINCE_PYTHON(13)
    return thread->current_frame;
#else
    return thread->cframe->current_frame;
#endif
}

/* Returns the running code object (borrowed; NULL if there is none) and the position in it. */
static inline PyObject *running_code(int *offset)
{
#if SINCE_PYTHON(15)
    PyFrameObject *frame = PyEval_GetFrame();
    if (!frame) return NULL;
    PyObject *code = (PyObject *)PyFrame_GetCode(frame);
    Py_DECREF(code); /* the frame keeps it alive */
    *offset = PyFrame_GetLasti(frame);
    return code;
#else
    RawFrame *frame = running_frame(PyThreadState_Get());
    if (!frame) return NULL;
#if SINCE_PYTHON(12)
    PyObject *code = PyUnstable_InterpreterFrame_GetCode(frame);
    Py_DECREF(code);
    if (!PyCode_Check(code)) return NULL;
    *offset = PyUnstable_InterpreterFrame_GetLasti(frame);
    return code;
#else
    *offset = _PyInterpreterFrame_LASTI(frame);
    return (PyObject *)frame->f_code;
#endif
#endif
}

#if !HAS_MONITORING /* what the frame hook of Python 3.11 needs */

typedef _PyFrameEvalFunction FrameHook;
#define evaluate_plainly _PyEval_EvalFrameDefault
#define frame_hook_of _PyInterpreterState_GetEvalFrameFunc
#define set_frame_hook _PyInterpreterState_SetEvalFrameFunc
#define chain_exceptions _PyErr_ChainExceptions

static inline RawFrame *raw_frame_of(const PyFrameObject *frame) { return frame->f_frame; }
static inline PyCodeObject *code_of(const RawFrame *frame) { return frame->f_code; }
static inline PyObject *globals_of(const RawFrame *frame) { return frame->f_globals; }
static inline int is_in_generator(const RawFrame *frame) { return frame->owner == FRAME_OWNED_BY_GENERATOR; }

static inline Py_tracefunc trace_function(const PyThreadState *thread) { return thread->c_tracefunc; }
static inline Py_tracefunc profile_function(const PyThreadState *thread) { return thread->c_profilefunc; }
static inline int is_inside_tracer(const PyThreadState *thread) { return thread->tracing; }

static inline int call_depth(const PyThreadState *thread)
{
    return thread->recursion_limit - thread->recursion_remaining;
}

/* As PyEval_SetTrace() and PyEval_SetProfile(), without their audit events and objects. */
static inline void set_trace_functions(PyThreadState *thread, Py_tracefunc trace, Py_tracefunc profile)
{
    thread->c_tracefunc = trace;
    thread->c_profilefunc = profile;
    thread->cframe->use_tracing = !thread->tracing && (trace || profile) ? 255 : 0;
}

/* As PyUnstable_Code_GetExtra(), which would cost a muted function more than all else we do. */
static inline void *code_extra(const PyCodeObject *code, Py_ssize_t slot)
{
    const struct {
        Py_ssize_t size;
        void *slots[1];
    } *extra = code->co_extra;
    return extra && slot < extra->size ? extra->slots[slot] : NULL;
}

#endif

#endif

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

#define Py_BUILD_CORE
#if SINCE_PYTHON(14)
#include <internal/pycore_interpframe_structs.h>
#else
#include <internal/pycore_frame.h>
#endif
#undef Py_BUILD_CORE

#if !SINCE_PYTHON(12)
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

/* Returns the frame that called `frame`, past the interpreter's own, or NULL. */
static inline RawFrame *calling_frame(const RawFrame *frame)
{
    RawFrame *caller = frame->previous;
    while (caller && caller->owner > FRAME_OWNED_BY_FRAME_OBJECT) caller = caller->previous;
    return caller;
}

/* Returns the address of a frame's code object, which is only for comparing. */
static inline uintptr_t frame_code(const RawFrame *frame)
{
#if SINCE_PYTHON(14)
    return frame->f_executable.bits & ~(uintptr_t)3;
#elif SINCE_PYTHON(13)
    return (uintptr_t)frame->f_executable;
#else
    return (uintptr_t)frame->f_code;
#endif
}

/* Returns the address of a frame's instruction, which lies inside its code object. */
static inline uintptr_t frame_position(const RawFrame *frame)
{
#if SINCE_PYTHON(13)
    return (uintptr_t)frame->instr_ptr;
#else
    return (uintptr_t)frame->prev_instr;
#endif
}

/* Returns the line of the instruction that frame_position() gave. */
static inline int line_at_position(PyCodeObject *code, uintptr_t position)
{
    return PyCode_Addr2Line(code, (int)(position - (uintptr_t)code->co_code_adaptive));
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

/* As PyUnstable_Code_GetExtra(), which would cost a muted function more than all else we do. */
static inline void *code_extra(const PyCodeObject *code, Py_ssize_t slot)
{
    const struct {
        Py_ssize_t size;
        void *slots[1];
    } *extra = code->co_extra;
    return extra && slot < extra->size ? extra->slots[slot] : NULL;
}

static inline PyObject *globals_of(const RawFrame *frame) { return frame->f_globals; }

/* Returns the index of a frame's instruction, in units of two bytes. */
static inline int frame_unit(const RawFrame *frame)
{
    uintptr_t first = frame_code(frame) + offsetof(PyCodeObject, co_code_adaptive);
    return (int)((intptr_t)(frame_position(frame) - first) / 2);
}

/* As frame.f_back. It skips the frame, with no globals, that 3.13 puts below an __init__(). */
static inline RawFrame *visible_caller(const RawFrame *frame)
{
    RawFrame *caller = calling_frame(frame);
    while (caller && caller->owner != FRAME_OWNED_BY_GENERATOR &&
           frame_unit(caller) < ((PyCodeObject *)frame_code(caller))->_co_firsttraceable)
        caller = calling_frame(caller);
    return caller;
}

/* How many units past its instruction a frame stands while a Python function that it called runs. */
#define INLINED_CALL_LAG (SINCE_PYTHON(12) && !SINCE_PYTHON(13) ? 3 : 0)

#if !HAS_MONITORING /* what the frame hook of Python 3.11 needs */

#include <opcode.h>

typedef _PyFrameEvalFunction FrameHook;
#define evaluate_plainly _PyEval_EvalFrameDefault
#define frame_hook_of _PyInterpreterState_GetEvalFrameFunc
#define set_frame_hook _PyInterpreterState_SetEvalFrameFunc
#define chain_exceptions _PyErr_ChainExceptions

static inline RawFrame *raw_frame_of(const PyFrameObject *frame) { return frame->f_frame; }
static inline PyCodeObject *code_of(const RawFrame *frame) { return frame->f_code; }
static inline int is_in_generator(const RawFrame *frame) { return frame->owner == FRAME_OWNED_BY_GENERATOR; }

static inline Py_tracefunc trace_function(const PyThreadState *thread) { return thread->c_tracefunc; }
static inline Py_tracefunc profile_function(const PyThreadState *thread) { return thread->c_profilefunc; }
static inline int is_inside_tracer(const PyThreadState *thread) { return thread->tracing; }

static inline int call_depth(const PyThreadState *thread)
{
    return thread->recursion_limit - thread->recursion_remaining;
}

static inline int is_only_thread(const PyThreadState *thread) { return !thread->next && !thread->prev; }

/* As PyEval_SetTrace(), without its audit event and object. */
static inline void set_trace_function(PyThreadState *thread, Py_tracefunc trace)
{
    thread->c_tracefunc = trace;
    thread->cframe->use_tracing = !thread->tracing && (trace || thread->c_profilefunc) ? 255 : 0;
}

/* Sets f_trace_opcodes. A frame that has no object yet gets one at its first event. */
static inline void report_instructions(RawFrame *frame, int is_wanted)
{
    if (frame->frame_obj) frame->frame_obj->f_trace_opcodes = (char)is_wanted;
}

static inline int is_call_opcode(int opcode)
{
    return opcode == CALL || opcode == CALL_ADAPTIVE || opcode == CALL_PY_EXACT_ARGS ||
           opcode == CALL_PY_WITH_DEFAULTS || opcode == CALL_FUNCTION_EX;
}

/* In a trace function, returns what the next instruction will call, borrowed, or NULL. */
static inline PyObject *about_to_call(const RawFrame *frame)
{
    int opcode = _Py_OPCODE(*frame->prev_instr), argument = _Py_OPARG(*frame->prev_instr);
    if (!is_call_opcode(opcode)) return NULL;
    PyObject *const *top = frame->localsplus + frame->stacktop;
    if (opcode == CALL_FUNCTION_EX) return top[-2 - (argument & 1)];
    return top[-argument - 2] ? top[-argument - 2] : top[-argument - 1];
}

#endif

#ifdef READS_INTERPRETER /* what the sampler needs. It looks only at copies, and never at objects. */

#define FRAME_HEAD_SIZE offsetof(RawFrame, localsplus)
#define CODE_HEAD_SIZE offsetof(PyCodeObject, co_code_adaptive) /* the bytecode follows */
#define BYTES_HEAD_SIZE offsetof(PyBytesObject, ob_sval)
#define SAYS_WHO_WANTS_GIL SINCE_PYTHON(15)
#define COUNTS_GIL_WAITERS_ON_WINDOWS (!SINCE_PYTHON(13)) /* its own condition variable does */

/* The start of struct _gil_runtime_state. Two condition variables and two mutexes follow. */
typedef struct {
    unsigned long interval_us;
    uintptr_t last_holder;
    int locked;
    unsigned long switch_number; /* it grows when another thread than the last takes it */
    union {
        void *queue; /* Windows' CONDITION_VARIABLE */
        struct {
            void *semaphore;
            int waiting;
        } counted;
    } condition;
} Gil;

/* Returns a static address that the GIL lies after. How far after changes between bug-fix releases. */
static inline uintptr_t before_the_gil(void)
{
#if SINCE_PYTHON(12)
    return (uintptr_t)PyInterpreterState_Main();
#else
    PyAPI_DATA(struct pyruntimestate) _PyRuntime;
    return (uintptr_t)&_PyRuntime;
#endif
}

typedef struct {
    uintptr_t next;
    uint64_t serial, native_id;
    uintptr_t mark_at, mark; /* the field that leads to its running frame, and its value */
    uintptr_t chunk, chunk_top, chunk_limit; /* where its newest frames lie, but for generators' */
    int is_of_main_interpreter, wants_gil;
} ThreadFields;

static inline ThreadFields thread_fields(const PyThreadState *copy, uintptr_t address)
{
    return (ThreadFields){
        .next = (uintptr_t)copy->next,
        .serial = copy->id,
        .native_id = copy->native_thread_id,
#if SINCE_PYTHON(13)
        .mark_at = address + offsetof(PyThreadState, current_frame),
        .mark = (uintptr_t)copy->current_frame,
#else
        .mark_at = address + offsetof(PyThreadState, cframe),
        .mark = (uintptr_t)copy->cframe,
#endif
        .chunk = (uintptr_t)copy->datastack_chunk,
        .chunk_top = (uintptr_t)copy->datastack_top,
        .chunk_limit = (uintptr_t)copy->datastack_limit,
        .is_of_main_interpreter = copy->interp == PyInterpreterState_Main(),
#if SAYS_WHO_WANTS_GIL
        .wants_gil = copy->gil_requested,
#endif
    };
}

/* Returns where the address of a thread's running frame is kept. */
static inline uintptr_t running_frame_at(const ThreadFields *thread)
{
#if SINCE_PYTHON(13)
    return thread->mark_at;
#else
    return thread->mark + offsetof(_PyCFrame, current_frame);
#endif
}

typedef struct {
    uintptr_t previous, code, instruction, globals;
    int is_generator, is_shim, is_sound; /* a shim is the interpreter's own, and runs no code */
} FrameFields;

static inline FrameFields frame_fields(const RawFrame *copy)
{
    return (FrameFields){
        .previous = (uintptr_t)copy->previous,
        .code = frame_code(copy),
        .instruction = frame_position(copy),
        .globals = (uintptr_t)copy->f_globals,
        .is_generator = copy->owner == FRAME_OWNED_BY_GENERATOR,
        .is_shim = copy->owner > FRAME_OWNED_BY_FRAME_OBJECT,
        .is_sound = (unsigned char)copy->owner <= FRAME_OWNED_BY_FRAME_OBJECT + 2,
    };
}

/* It has no padding, so that memcmp() tells whether an address still holds the same code. */
typedef struct {
    uintptr_t type, name, file, line_table;
    int32_t units, first_line, first_traceable; /* a unit of bytecode has two bytes */
    uint32_t version;
} CodeFields;

static inline CodeFields code_fields(const PyCodeObject *copy)
{
    const PyVarObject *head = (const PyVarObject *)copy;
    return (CodeFields){
        .type = (uintptr_t)head->ob_base.ob_type,
        .name = (uintptr_t)copy->co_qualname,
        .file = (uintptr_t)copy->co_filename,
        .line_table = (uintptr_t)copy->co_linetable,
        .units = (int32_t)head->ob_size,
        .first_line = copy->co_firstlineno,
        .first_traceable = copy->_co_firsttraceable,
#if SINCE_PYTHON(12)
        .version = copy->co_version,
#endif
    };
}

typedef struct {
    uintptr_t characters; /* 0 unless it is a plain str */
    Py_ssize_t length;
    int width;
} TextFields;

static inline TextFields text_fields(const PyASCIIObject *copy, uintptr_t address)
{
    int is_plain = copy->ob_base.ob_type == &PyUnicode_Type && copy->state.compact;
    size_t head_size = copy->state.ascii ? sizeof(PyASCIIObject) : sizeof(PyCompactUnicodeObject);
    return (TextFields){is_plain ? address + head_size : 0, copy->length, (int)copy->state.kind};
}

#endif

#endif

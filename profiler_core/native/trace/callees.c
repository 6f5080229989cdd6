/* The sites of the game's calls into libraries. Python names each once, for the instruction that
 * makes it, so that a library's wrapper never stands for all that it wraps. */
#include "tracer.h"

#define MAX_CALLEES 32 /* of one instruction */

/* Returns what two callables have in common if they get one name. */
static const void *key_of(PyObject *callable)
{
    if (PyMethod_Check(callable)) callable = PyMethod_GET_FUNCTION(callable);
    if (PyFunction_Check(callable)) return PyFunction_GET_CODE(callable);
    if (Py_IS_TYPE(callable, &PyMethodDescr_Type)) return ((PyMethodDescrObject *)callable)->d_method;
    if (PyType_Check(callable)) return callable;
    if (PyCFunction_Check(callable)) return ((PyCFunctionObject *)callable)->m_ml;
    return (char *)Py_TYPE(callable) + 1; /* an instance is not its class */
}

void forget_callees(Function *function)
{
    for (int unit = 0; unit < function->units; unit++) {
        for (Callee *callee = function->instructions[unit].callees, *next; callee; callee = next) {
            next = callee->next;
            PyMem_Free(callee);
        }
    }
    PyMem_Free(function->instructions);
    function->instructions = NULL;
    function->units = 0;
}

static Callee *first_callee(const Function *caller, int unit)
{
    return unit >= 0 && unit < caller->units ? caller->instructions[unit].callees : NULL;
}

/* Asks Python for the site of `callee`, a callable or the code that has started, and keeps it. */
static Py_NO_INLINE int learn(Tracer *tracer, Function *caller, PyObject *code, int unit,
                              PyObject *callee, const void *key, int32_t *site)
{
    if (unit < 0 || unit >= Py_SIZE(code)) return 0;
    PyObject *number = PyLong_FromLong(unit);
    long found = number ? tracer_ask(tracer->site_of_call, code, number, callee) : -1;
    Py_XDECREF(number);
    if (found < 0) return -1;
    if (!caller->instructions) {
        if (!(caller->instructions = PyMem_Calloc((size_t)Py_SIZE(code), sizeof(Instruction)))) return 0;
        caller->units = (int)Py_SIZE(code);
    }
    Callee *entry = PyMem_Malloc(sizeof(Callee));
    if (!entry) return 0;
    *site = found ? (int32_t)found : NO_SITE;
    *entry = (Callee){caller->instructions[unit].callees, key, *site, !PyCode_Check(callee)};
    caller->instructions[unit].callees = entry;
    return 0;
}

static int find(Tracer *tracer, Function *caller, PyObject *code, int unit, PyObject *callee,
                const void *key, char is_announced, int32_t *site)
{
    int count = 0;
    for (const Callee *known = first_callee(caller, unit); known; known = known->next, count++) {
        if (known->key != key || known->is_announced != is_announced) continue;
        *site = known->site;
        return 0;
    }
    *site = NO_SITE;
    return count < MAX_CALLEES ? learn(tracer, caller, code, unit, callee, key, site) : 0;
}

/* Finds the site of the call that the game's instruction is about to make. */
int site_of_callable(Tracer *tracer, Function *caller, PyObject *code, int unit, PyObject *callable,
                     int32_t *site)
{
    *site = NO_SITE;
    if (PyCode_Check(callable)) return 0;
    return find(tracer, caller, code, unit, callable, key_of(callable), 1, site);
}

static int has_announced_site(const Function *caller, int unit)
{
    const Callee *callee = first_callee(caller, unit);
    while (callee && !(callee->is_announced && callee->site != NO_SITE)) callee = callee->next;
    return callee != NULL;
}

/* Finds the site of a library's Python function that is starting: the game's call of it, which may
 * be an operator or a property, or its own as a phase of an engine's loop. */
int site_of_start(Tracer *tracer, Function *function, PyObject *code, RawFrame *caller, int32_t *site)
{
    *site = NO_SITE;
    PyObject *calling_code = caller ? (PyObject *)frame_code(caller) : NULL;
    if (!calling_code || !PyCode_Check(calling_code)) return 0;
    Function *calling = tracer_function(tracer, calling_code, globals_of(caller));
    if (!calling) return -1;
    if (calling->role == LOOP && function->role == LIBRARY) {
        if (tracer_find_site(tracer, function, code) < 0) return -1;
        *site = function->site;
    }
    if (!is_game(calling)) return 0;
    int unit = frame_unit(caller);
    if (has_announced_site(calling, unit) || has_announced_site(calling, unit - INLINED_CALL_LAG))
        return 0;
    return find(tracer, calling, calling_code, unit, code, code, 0, site);
}

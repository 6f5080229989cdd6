/* The site of the game's line that led to a call in a library, such as a present or a draw.
 * Python finds it once for each chain of calls. */
#include "native.h"

#define MAX_CHAIN 40

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

/* Adds `*frame` to the hash, and replaces it with its caller. Returns its code, borrowed. */
static PyObject *step_out(PyFrameObject **frame, uint64_t *hash)
{
    PyObject *code = (PyObject *)PyFrame_GetCode(*frame);
    *hash = mix(mix(*hash, (uintptr_t)code), (uint64_t)PyFrame_GetLasti(*frame));
    Py_DECREF(code); /* it is running */
    PyFrameObject *caller = PyFrame_GetBack(*frame);
    Py_SETREF(*frame, caller);
    return code;
}

static int32_t look_up(Recorder *recorder, PyFrameObject *innermost, uint64_t hash)
{
    PyFrameObject *frame = (PyFrameObject *)Py_NewRef(innermost);
    int32_t site = NO_SITE;
    for (int length = 0; frame && length < MAX_CHAIN && site == NO_SITE; length++) {
        step_out(&frame, &hash);
        const CachedChain *cached = &recorder->chains[hash & (CHAIN_CACHE_SIZE - 1)];
        if (cached->codes && cached->hash == hash) site = cached->site;
    }
    Py_XDECREF(frame);
    return site;
}

static int remember(Recorder *recorder, PyFrameObject *innermost, PyObject *outermost,
                    uint64_t hash, int32_t site)
{
    PyObject *codes = PyList_New(0);
    PyFrameObject *frame = (PyFrameObject *)Py_NewRef(innermost);
    for (int length = 0; codes && frame && length < MAX_CHAIN; length++) {
        int is_last = (PyObject *)frame == outermost;
        if (PyList_Append(codes, step_out(&frame, &hash)) < 0) break;
        if (!is_last) continue;
        CachedChain *cached = &recorder->chains[hash & (CHAIN_CACHE_SIZE - 1)];
        PyObject *evicted = cached->codes;
        *cached = (CachedChain){hash, codes, site};
        codes = evicted;
        break;
    }
    Py_XDECREF(frame);
    Py_XDECREF(codes);
    return PyErr_Occurred() ? -1 : 0;
}

/* Returns the site of `name` at the game's line, or NO_SITE with an exception set. */
int32_t recorder_caller_site(Recorder *recorder, PyObject *name, int kind)
{
    Py_hash_t name_hash = PyObject_Hash(name);
    if (name_hash == -1) return NO_SITE;
    PyFrameObject *innermost = PyEval_GetFrame();
    if (!innermost || !recorder->find_caller) return recorder_site(recorder, name, kind);
    uint64_t seed = mix((uint64_t)kind, (uint64_t)name_hash);
    int32_t site = look_up(recorder, innermost, seed);
    if (site != NO_SITE || PyErr_Occurred()) return site;

    PyObject *outermost, *answer = PyObject_CallFunction(recorder->find_caller, "OiO", name, kind, innermost);
    int found;
    int is_sound = answer && PyArg_Parse(answer, "(iO)", &found, &outermost) &&
                   (found <= 0 || remember(recorder, innermost, outermost, seed, found) == 0);
    Py_XDECREF(answer);
    return is_sound ? Py_MAX(found, 0) : NO_SITE;
}

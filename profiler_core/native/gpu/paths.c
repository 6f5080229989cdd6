/* Asks gpu/draw_paths.py which of the game's functions are on the stack. */
#include "stamps.h"

/* Python looks at as many frames as are hashed. */
uint64_t stack_hash(void)
{
    uint64_t hash = 0;
    RawFrame *frame = running_frame(PyThreadState_Get());
    for (int depth = 0; frame && depth < MAX_STACK_LOOKED_AT; depth++, frame = calling_frame(frame)) {
        hash = (hash ^ frame_position(frame)) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 29;
    }
    return hash;
}

int path_find(PyObject *paths, uint64_t hash, Path *path)
{
    PyObject *key = PyLong_FromUnsignedLongLong(hash);
    PyObject *found = key ? PyObject_GetItem(paths, key) : NULL;
    Py_XDECREF(key);
    if (!found) return -1;
    size_t size = PyBytes_Check(found) ? (size_t)PyBytes_GET_SIZE(found) : 0;
    int is_sound = size >= sizeof(PathHead) && size <= sizeof(Path);
    if (is_sound) memcpy(path, PyBytes_AS_STRING(found), size);
    Py_DECREF(found);
    if (is_sound && (uint32_t)path->head.number < MAX_PATHS &&
        (size_t)path->head.step_count == (size - sizeof(PathHead)) / sizeof(Step))
        return 0;
    PyErr_SetString(PyExc_ValueError, "a malformed path");
    return -1;
}

int run_note_stack(PyObject *stacks)
{
    Path unused;
    return path_find(stacks, stack_hash(), &unused);
}

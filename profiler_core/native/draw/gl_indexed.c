/* The quick check behind renderers/gl/indexed.py, which takes over a hundred GL calls. */
#include "native.h"

typedef unsigned char(GL_CALL *IsEnabledAt)(int name, int index);
typedef void(GL_CALL *GetAt)(int name, int index, void *values);

/* Takes glIsEnabledi or a glGet*i_v, whether it is the former, a name and a count of indices. */
PyObject *gl_indices_agree(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long getter;
    int is_switch, name, count;
    if (!PyArg_ParseTuple(args, "Kpii", &getter, &is_switch, &name, &count)) return NULL;
    int32_t first[4] = {0}, other[4] = {0};
    for (int index = 0; index < count; index++) {
        int32_t *values = index ? other : first;
        if (is_switch) values[0] = ((IsEnabledAt)(uintptr_t)getter)(name, index);
        else ((GetAt)(uintptr_t)getter)(name, index, values);
        if (index && memcmp(first, other, sizeof(first))) Py_RETURN_FALSE;
    }
    Py_RETURN_TRUE;
}

/* Finds the attributes that C shares with Python objects. */
#include "frame.h"

/* Returns where the instances of `type` keep an attribute of their __slots__, or -1 on error. */
Py_ssize_t slot_offset(PyTypeObject *type, const char *name)
{
    PyObject *descriptor = PyObject_GetAttrString((PyObject *)type, name);
    if (!descriptor) return -1;
    PyMemberDef *member =
        Py_IS_TYPE(descriptor, &PyMemberDescr_Type) ? ((PyMemberDescrObject *)descriptor)->d_member : NULL;
    Py_ssize_t offset = member && member->type == T_OBJECT_EX ? member->offset : -1;
    Py_DECREF(descriptor);
    if (offset < 0) PyErr_Format(PyExc_TypeError, "%s is not in the __slots__ of %s", name, type->tp_name);
    return offset;
}

static int bind(Slot *slot, const char *path, PyObject *root)
{
    int is_fixed = *path == '=';
    if (is_fixed) path++;
    slot->owner = Py_NewRef(root);
    slot->place = &slot->owner;
    while (slot->owner && *path) {
        size_t length = strcspn(path, ".");
        if (!path[length] && !is_fixed) {
            Py_ssize_t offset = slot_offset(Py_TYPE(slot->owner), path);
            if (offset >= 0) *slot = slot_at(slot->owner, offset);
            return offset < 0 ? -1 : 0;
        }
        PyObject *name = PyUnicode_FromStringAndSize(path, (Py_ssize_t)length);
        Py_SETREF(slot->owner, name ? PyObject_GetAttr(slot->owner, name) : NULL);
        Py_XDECREF(name);
        path += path[length] ? length + 1 : length;
    }
    return slot->owner ? 0 : -1;
}

int slots_bind(Slot *slots, const char *const *paths, int count, PyObject *root)
{
    for (int index = 0; index < count; index++) {
        if (bind(&slots[index], paths[index], root) < 0) return -1;
    }
    return 0;
}

int slots_traverse(Slot *slots, int count, visitproc visit, void *arg)
{
    for (int index = 0; index < count; index++) Py_VISIT(slots[index].owner);
    return 0;
}

void slots_release(Slot *slots, int count)
{
    for (int index = 0; index < count; index++) Py_CLEAR(slots[index].owner);
}

/* Draws one triangle in a given GL state, and leaves the game's as it was. gl/layer.py says which
 * state. This runs in every frame, where the same calls through ctypes cost five times as much. */
#include "native.h"

#define GL_TRIANGLES 4
#define GL_DELETE_STATUS 0x8B80
#define GL_CURRENT_PROGRAM 0x8B8D
#define GL_BLEND_EQUATION_RGB 0x8009
#define FIRST_ADVANCED_EQUATION 0x9294
#define MAX_SWITCHES 64
#define MAX_SETTINGS 24
#define MAX_VALUES 5

typedef void(GL_CALL *Call1)(int);
typedef void(GL_CALL *Call2)(int, int);
typedef void(GL_CALL *Call3)(int, int, int);
typedef void(GL_CALL *Call4)(int, int, int, int);
typedef void(GL_CALL *Call5)(int, int, int, int, int);
typedef void(GL_CALL *CallFloats)(int, float *);

typedef union {
    int integers[2 * MAX_VALUES]; /* a name may give more values than we use */
    float floats[2 * MAX_VALUES];
} Values;

/* The arguments of a call that sets something. The first `fixed` say what it sets, and the rest
 * are read from `names`: one from each, or all from the only one. With `has_floats`, the rest are
 * floats, and are passed as an array. */
typedef struct {
    uintptr_t setter;
    int count, fixed, name_count, has_floats;
    int names[MAX_VALUES];
    Values wanted;
} Setting;

typedef struct {
    PyObject_HEAD
    void *(GL_CALL *current_context)(void);
    void *context;
    void(GL_CALL *get_integers)(int, int *);
    CallFloats get_floats;
    unsigned char(GL_CALL *is_enabled)(int);
    Call1 enable, disable;
    Call2 enable_at, disable_at;
    void(GL_CALL *get_program)(int, int, int *);
    Call3 draw_arrays;
    int switch_count, setting_count;
    int switches[MAX_SWITCHES]; /* the first must be on, and the others off */
    int indexed_count;          /* this many at the start are switched at index 0 alone */
    Setting settings[MAX_SETTINGS];
} GlPaste;

static void set(const Setting *setting, Values *values)
{
    const int *v = values->integers;
    if (setting->has_floats) ((CallFloats)setting->setter)(v[0], values->floats + 1);
    else if (setting->count == 1) ((Call1)setting->setter)(v[0]);
    else if (setting->count == 2) ((Call2)setting->setter)(v[0], v[1]);
    else if (setting->count == 3) ((Call3)setting->setter)(v[0], v[1], v[2]);
    else if (setting->count == 4) ((Call4)setting->setter)(v[0], v[1], v[2], v[3]);
    else ((Call5)setting->setter)(v[0], v[1], v[2], v[3], v[4]);
}

/* Returns whether it had to be changed. */
static int impose(const GlPaste *self, Setting *setting, Values *before)
{
    *before = setting->wanted;
    for (int index = 0; index < setting->name_count; index++) {
        int name = setting->names[index], at = setting->fixed + index;
        if (setting->has_floats) self->get_floats(name, before->floats + at);
        else self->get_integers(name, before->integers + at);
    }
    int differs = memcmp(before, &setting->wanted, (size_t)setting->count * sizeof(int)) != 0;
    if (differs) set(setting, &setting->wanted);
    return differs;
}

static void flip(const GlPaste *self, int index, int on)
{
    int name = self->switches[index];
    if (index < self->indexed_count) (on ? self->enable_at : self->disable_at)(name, 0);
    else (on ? self->enable : self->disable)(name);
}

static int may_draw(const GlPaste *self)
{
    if (self->current_context() != self->context) return 0;
    int program = 0, is_deleted = 0; /* a deleted program would not survive being replaced */
    self->get_integers(GL_CURRENT_PROGRAM, &program);
    if (program) self->get_program(program, GL_DELETE_STATUS, &is_deleted);
    int equation = 0; /* our setter could not put an advanced one back */
    self->get_integers(GL_BLEND_EQUATION_RGB, &equation);
    return !is_deleted && equation < FIRST_ADVANCED_EQUATION;
}

static PyObject *GlPaste_draw(GlPaste *self, PyObject *Py_UNUSED(ignored))
{
    if (!may_draw(self)) Py_RETURN_FALSE;
    char is_flipped[MAX_SWITCHES], is_changed[MAX_SETTINGS];
    Values before[MAX_SETTINGS];
    for (int index = 0; index < self->switch_count; index++) {
        is_flipped[index] = !self->is_enabled(self->switches[index]) == !index;
        if (is_flipped[index]) flip(self, index, !index);
    }
    for (int index = 0; index < self->setting_count; index++)
        is_changed[index] = (char)impose(self, &self->settings[index], &before[index]);

    self->draw_arrays(GL_TRIANGLES, 0, 3);

    for (int index = self->setting_count; index--;) {
        if (is_changed[index]) set(&self->settings[index], &before[index]);
    }
    for (int index = self->switch_count; index--;) {
        if (is_flipped[index]) flip(self, index, index > 0);
    }
    Py_RETURN_TRUE;
}

/* Returns how many there were, or -1 on error. */
static int read_integers(PyObject *tuple, int *values, int most)
{
    if (!PyTuple_Check(tuple) || PyTuple_GET_SIZE(tuple) > most)
        return PyErr_Format(PyExc_ValueError, "expected a tuple of at most %d", most), -1;
    int count = (int)PyTuple_GET_SIZE(tuple);
    for (int index = 0; index < count; index++) {
        values[index] = (int)PyLong_AsLong(PyTuple_GET_ITEM(tuple, index));
        if (PyErr_Occurred()) return -1;
    }
    return count;
}

static int read_setting(PyObject *item, Setting *setting)
{
    unsigned long long setter;
    PyObject *wanted, *names;
    if (!PyArg_Parse(item, "(KOOip)", &setter, &wanted, &names, &setting->fixed,
                     &setting->has_floats) ||
        (setting->count = read_integers(wanted, setting->wanted.integers, MAX_VALUES)) < 0 ||
        (setting->name_count = read_integers(names, setting->names, MAX_VALUES)) < 0)
        return -1;
    setting->setter = (uintptr_t)setter;
    for (int at = 1; setting->has_floats && at < setting->count; at++)
        setting->wanted.floats[at] = (float)setting->wanted.integers[at];
    int is_sound = setter && setting->count && setting->fixed >= 0 &&
                   setting->fixed + setting->name_count <= setting->count;
    return is_sound ? 0 : (PyErr_SetString(PyExc_ValueError, "a malformed setting"), -1);
}

static PyObject *GlPaste_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    unsigned long long at[11];
    int indexed_count;
    PyObject *switches, *settings;
    if (!PyArg_ParseTuple(args, "(KKKKKKKKKKK)OiO!:GlPaste", at, at + 1, at + 2, at + 3, at + 4,
                          at + 5, at + 6, at + 7, at + 8, at + 9, at + 10, &switches,
                          &indexed_count, &PyTuple_Type, &settings))
        return NULL;
    if (PyTuple_GET_SIZE(settings) > MAX_SETTINGS)
        return PyErr_Format(PyExc_ValueError, "too many settings");
    GlPaste *self = (GlPaste *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->current_context = (void *(GL_CALL *)(void))(uintptr_t)at[0];
    self->context = (void *)(uintptr_t)at[1];
    self->get_integers = (void(GL_CALL *)(int, int *))(uintptr_t)at[2];
    self->get_floats = (CallFloats)(uintptr_t)at[3];
    self->is_enabled = (unsigned char(GL_CALL *)(int))(uintptr_t)at[4];
    self->enable = (Call1)(uintptr_t)at[5];
    self->disable = (Call1)(uintptr_t)at[6];
    self->enable_at = (Call2)(uintptr_t)at[7];
    self->disable_at = (Call2)(uintptr_t)at[8];
    self->get_program = (void(GL_CALL *)(int, int, int *))(uintptr_t)at[9];
    self->draw_arrays = (Call3)(uintptr_t)at[10];
    self->indexed_count = indexed_count;
    self->setting_count = (int)PyTuple_GET_SIZE(settings);
    int status = self->switch_count = read_integers(switches, self->switches, MAX_SWITCHES);
    for (int index = 0; status >= 0 && index < self->setting_count; index++)
        status = read_setting(PyTuple_GET_ITEM(settings, index), &self->settings[index]);
    if (status < 0) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyMethodDef GlPaste_methods[] = {
    {"draw", METHOD(GlPaste_draw), METH_NOARGS, "False if it may not draw just now."},
    {NULL, NULL, 0, NULL},
};

PyTypeObject GlPasteType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.GlPaste",
    .tp_basicsize = sizeof(GlPaste),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = GlPaste_new,
    .tp_methods = GlPaste_methods,
};

/* Makes some GL calls, or calls a function, in a given GL state, and leaves the game's as it was.
 * renderers/gl/settings.py says which state. This runs in every frame, where the same calls through
 * ctypes cost five times as much. */
#include "native.h"

#define GL_DELETE_STATUS 0x8B80
#define GL_LINK_STATUS 0x8B82
#define GL_CURRENT_PROGRAM 0x8B8D
#define GL_BLEND_EQUATION_RGB 0x8009
#define FIRST_ADVANCED_EQUATION 0x9294
#define MAX_SWITCHES 64
#define MAX_SETTINGS 48
#define MAX_REQUIRED 8
#define MAX_VALUES 5

typedef void(GL_CALL *Call1)(int);
typedef void(GL_CALL *Call2)(int, int);
typedef void(GL_CALL *Call3)(int, int, int);
typedef void(GL_CALL *Call4)(int, int, int, int);
typedef void(GL_CALL *Call5)(int, int, int, int, int);
typedef void(GL_CALL *CallFloat)(int, float);
typedef void(GL_CALL *CallFloats)(int, float, float, float, float);

typedef union {
    int integers[2 * MAX_VALUES]; /* a name may give more values than we use */
    float floats[2 * MAX_VALUES];
} Values;

/* As in settings.py. `arguments` holds the fixed ones, and then the wanted. */
typedef struct {
    uintptr_t setter;
    int count, fixed, name_count, skip, has_floats;
    int names[MAX_VALUES];
    Values arguments;
} Setting;

typedef struct {
    int name, is_on, is_indexed;
} Switch;

typedef struct {
    int name, value;
} Requirement;

/* Integers and pointers travel alike. */
typedef struct {
    uintptr_t function;
    Py_ssize_t count;
    intptr_t arguments[MAX_VALUES];
} Call;

typedef struct {
    PyObject_HEAD
    void *(GL_CALL *current_context)(void);
    void *context;
    void(GL_CALL *get_integers)(int, int *);
    void(GL_CALL *get_floats)(int, float *);
    unsigned char(GL_CALL *is_enabled)(int);
    Call1 enable, disable;
    Call2 enable_at, disable_at;
    void(GL_CALL *get_program)(int, int, int *);
    Call *calls;
    PyObject *memory; /* that they point into */
    Py_ssize_t call_count, first_usual, first_next; /* those before `first_usual` are made on request */
    PyObject *vetoes; /* a tuple of dicts and sets, which must all be empty */
    int required_count, switch_count, setting_count;
    Requirement required[MAX_REQUIRED];
    Switch switches[MAX_SWITCHES];
    Setting settings[MAX_SETTINGS];
} GlPaste;

static void set(const Setting *setting, const Values *values)
{
    const int *v = values->integers;
    const float *f = values->floats;
    if (setting->has_floats && setting->count == 2) ((CallFloat)setting->setter)(v[0], f[1]);
    else if (setting->has_floats) ((CallFloats)setting->setter)(v[0], f[1], f[2], f[3], f[4]);
    else if (setting->count == 1) ((Call1)setting->setter)(v[0]);
    else if (setting->count == 2) ((Call2)setting->setter)(v[0], v[1]);
    else if (setting->count == 3) ((Call3)setting->setter)(v[0], v[1], v[2]);
    else if (setting->count == 4) ((Call4)setting->setter)(v[0], v[1], v[2], v[3]);
    else ((Call5)setting->setter)(v[0], v[1], v[2], v[3], v[4]);
}

/* Returns whether it had to be changed. */
static int impose(const GlPaste *self, const Setting *setting, Values *before)
{
    Values found = {{0}};
    for (int index = 0; index < setting->name_count; index++) {
        if (setting->has_floats) self->get_floats(setting->names[index], found.floats + index);
        else self->get_integers(setting->names[index], found.integers + index);
    }
    size_t size = (size_t)(setting->count - setting->fixed) * sizeof(int);
    *before = setting->arguments;
    memcpy(before->integers + setting->fixed, found.integers + setting->skip, size);
    int differs = memcmp(before, &setting->arguments, sizeof(Values)) != 0;
    if (differs) set(setting, &setting->arguments);
    return differs;
}

static void flip(const GlPaste *self, const Switch *which, int on)
{
    if (which->is_indexed) (on ? self->enable_at : self->disable_at)(which->name, 0);
    else (on ? self->enable : self->disable)(which->name);
}

static int integer(const GlPaste *self, int name)
{
    int value = 0;
    self->get_integers(name, &value);
    return value;
}

/* Whether putting the game's program in use again would leave it as it is. */
static int can_restore(const GlPaste *self, int program)
{
    int is_deleted = 0, is_linked = 0;
    self->get_program(program, GL_DELETE_STATUS, &is_deleted);
    self->get_program(program, GL_LINK_STATUS, &is_linked);
    return is_linked && !is_deleted;
}

/* What fails here is left to state.py. */
static int may_draw(const GlPaste *self)
{
    if (self->current_context() != self->context) return 0;
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(self->vetoes); index++) {
        if (PyObject_IsTrue(PyTuple_GET_ITEM(self->vetoes, index))) return 0;
    }
    for (int index = 0; index < self->required_count; index++) {
        if (integer(self, self->required[index].name) != self->required[index].value) return 0;
    }
    int program = integer(self, GL_CURRENT_PROGRAM);
    if (program && !can_restore(self, program)) return 0;
    return integer(self, GL_BLEND_EQUATION_RGB) < FIRST_ADVANCED_EQUATION;
}

static void make_calls(GlPaste *self)
{
    typedef intptr_t Word;
    for (Py_ssize_t index = self->first_next; index < self->call_count; index++) {
        const Call *call = &self->calls[index];
        const Word *v = call->arguments;
        if (call->count == 2) ((void(GL_CALL *)(Word, Word))call->function)(v[0], v[1]);
        else if (call->count == 3) ((void(GL_CALL *)(Word, Word, Word))call->function)(v[0], v[1], v[2]);
        else if (call->count == 4) ((void(GL_CALL *)(Word, Word, Word, Word))call->function)(v[0], v[1], v[2], v[3]);
        else ((void(GL_CALL *)(Word, Word, Word, Word, Word))call->function)(v[0], v[1], v[2], v[3], v[4]);
    }
    self->first_next = self->first_usual;
}

/* With no `function`, it draws. */
static PyObject *GlPaste_run(GlPaste *self, PyObject *function)
{
    if (!may_draw(self)) Py_RETURN_FALSE;
    char is_flipped[MAX_SWITCHES], is_changed[MAX_SETTINGS];
    Values before[MAX_SETTINGS];
    for (int index = 0; index < self->switch_count; index++) {
        const Switch *each = &self->switches[index];
        is_flipped[index] = (self->is_enabled(each->name) != 0) != each->is_on;
        if (is_flipped[index]) flip(self, each, each->is_on);
    }
    for (int index = 0; index < self->setting_count; index++)
        is_changed[index] = (char)impose(self, &self->settings[index], &before[index]);

    PyObject *result = function ? PyObject_CallNoArgs(function) : Py_NewRef(Py_None);
    if (!function) make_calls(self);

    for (int index = self->setting_count; index--;) {
        if (is_changed[index]) set(&self->settings[index], &before[index]);
    }
    for (int index = self->switch_count; index--;) {
        if (is_flipped[index]) flip(self, &self->switches[index], !self->switches[index].is_on);
    }
    if (!result) return NULL;
    Py_DECREF(result);
    Py_RETURN_TRUE;
}

/* Returns the length of `tuple`, or -1 on error. */
static int length_within(PyObject *tuple, int most)
{
    if (PyTuple_Check(tuple) && PyTuple_GET_SIZE(tuple) <= most) return (int)PyTuple_GET_SIZE(tuple);
    PyErr_Format(PyExc_ValueError, "expected a tuple of at most %d", most);
    return -1;
}

/* Returns how many there were, or -1 on error. */
static int read_integers(PyObject *tuple, int *values, int most)
{
    int count = length_within(tuple, most);
    for (int index = 0; index < count; index++) {
        if (!PyArg_Parse(PyTuple_GET_ITEM(tuple, index), "i", &values[index])) return -1;
    }
    return count;
}

static int read_setting(PyObject *item, Setting *setting)
{
    unsigned long long setter;
    PyObject *fixed, *names, *wanted;
    int *arguments = setting->arguments.integers, wanted_count;
    if (!PyArg_Parse(item, "(KOOOip)", &setter, &fixed, &names, &wanted, &setting->skip,
                     &setting->has_floats) ||
        (setting->fixed = read_integers(fixed, arguments, MAX_VALUES)) < 0 ||
        (setting->name_count = read_integers(names, setting->names, MAX_VALUES)) < 0 ||
        (wanted_count = read_integers(wanted, arguments + setting->fixed, MAX_VALUES - setting->fixed)) < 0)
        return -1;
    setting->setter = (uintptr_t)setter;
    setting->count = setting->fixed + wanted_count;
    for (int at = setting->fixed; setting->has_floats && at < setting->count; at++)
        setting->arguments.floats[at] = (float)arguments[at];
    if (setter && wanted_count && setting->skip >= 0 && setting->skip <= MAX_VALUES) return 0;
    PyErr_SetString(PyExc_ValueError, "a malformed setting");
    return -1;
}

static int read_state(GlPaste *self, PyObject *required, PyObject *switches, PyObject *settings)
{
    if ((self->required_count = length_within(required, MAX_REQUIRED)) < 0 ||
        (self->switch_count = length_within(switches, MAX_SWITCHES)) < 0 ||
        (self->setting_count = length_within(settings, MAX_SETTINGS)) < 0)
        return -1;
    for (int index = 0; index < self->required_count; index++) {
        Requirement *each = &self->required[index];
        if (!PyArg_Parse(PyTuple_GET_ITEM(required, index), "(ii)", &each->name, &each->value)) return -1;
    }
    for (int index = 0; index < self->switch_count; index++) {
        Switch *each = &self->switches[index];
        if (!PyArg_Parse(PyTuple_GET_ITEM(switches, index), "(ipp)", &each->name, &each->is_on,
                         &each->is_indexed))
            return -1;
    }
    for (int index = 0; index < self->setting_count; index++) {
        if (read_setting(PyTuple_GET_ITEM(settings, index), &self->settings[index]) < 0) return -1;
    }
    return 0;
}

static int read_call(PyObject *item, Call *call)
{
    unsigned long long function;
    PyObject *arguments;
    if (!PyArg_Parse(item, "(KO)", &function, &arguments) || (call->count = length_within(arguments, MAX_VALUES)) < 0)
        return -1;
    call->function = (uintptr_t)function;
    for (Py_ssize_t index = 0; index < call->count && !PyErr_Occurred(); index++)
        call->arguments[index] = (intptr_t)PyLong_AsUnsignedLongLongMask(PyTuple_GET_ITEM(arguments, index));
    if (!PyErr_Occurred() && !(function && call->count >= 2))
        PyErr_SetString(PyExc_ValueError, "a malformed call");
    return PyErr_Occurred() ? -1 : 0;
}

static PyObject *GlPaste_set_calls(GlPaste *self, PyObject *args)
{
    PyObject *calls, *memory;
    Py_ssize_t first_usual;
    if (!PyArg_ParseTuple(args, "O!nO:set_calls", &PyTuple_Type, &calls, &first_usual, &memory)) return NULL;
    self->call_count = self->first_next = 0;
    PyMem_Free(self->calls);
    if (!(self->calls = PyMem_Calloc((size_t)PyTuple_GET_SIZE(calls), sizeof(Call)))) return PyErr_NoMemory();
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(calls); index++) {
        if (read_call(PyTuple_GET_ITEM(calls, index), &self->calls[index]) < 0) return NULL;
    }
    self->call_count = PyTuple_GET_SIZE(calls);
    self->first_usual = Py_MAX(first_usual, 0);
    Py_XSETREF(self->memory, Py_NewRef(memory));
    Py_RETURN_NONE;
}

static PyObject *GlPaste_rewind(GlPaste *self, PyObject *given)
{
    Py_ssize_t first = PyLong_AsSsize_t(given);
    if (first >= 0 && first < self->first_next) self->first_next = first;
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *GlPaste_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    unsigned long long at[10];
    PyObject *required, *switches, *settings, *vetoes;
    if (!PyArg_ParseTuple(args, "(KKKKKKKKKK)OOOO!:GlPaste", at, at + 1, at + 2, at + 3, at + 4,
                          at + 5, at + 6, at + 7, at + 8, at + 9, &required,
                          &switches, &settings, &PyTuple_Type, &vetoes))
        return NULL;
    GlPaste *self = (GlPaste *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->current_context = (void *(GL_CALL *)(void))(uintptr_t)at[0];
    self->context = (void *)(uintptr_t)at[1];
    self->get_integers = (void(GL_CALL *)(int, int *))(uintptr_t)at[2];
    self->get_floats = (void(GL_CALL *)(int, float *))(uintptr_t)at[3];
    self->is_enabled = (unsigned char(GL_CALL *)(int))(uintptr_t)at[4];
    self->enable = (Call1)(uintptr_t)at[5];
    self->disable = (Call1)(uintptr_t)at[6];
    self->enable_at = (Call2)(uintptr_t)at[7];
    self->disable_at = (Call2)(uintptr_t)at[8];
    self->get_program = (void(GL_CALL *)(int, int, int *))(uintptr_t)at[9];
    self->vetoes = Py_NewRef(vetoes);
    if (read_state(self, required, switches, settings) < 0) Py_CLEAR(self);
    return (PyObject *)self;
}

static void GlPaste_dealloc(GlPaste *self)
{
    PyMem_Free(self->calls);
    Py_XDECREF(self->memory);
    Py_XDECREF(self->vetoes);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef GlPaste_methods[] = {
    {"draw", METHOD(GlPaste_run), METH_NOARGS, "Draw, or return False if it may not just now."},
    {"set_calls", METHOD(GlPaste_set_calls), METH_VARARGS, "Say what draw() does."},
    {"rewind", METHOD(GlPaste_rewind), METH_O, "Have the next draw() begin at an earlier call."},
    {"call", METHOD(GlPaste_run), METH_O, "Call a function in place of drawing."},
    {NULL, NULL, 0, NULL},
};

PyTypeObject GlPasteType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.GlPaste",
    .tp_basicsize = sizeof(GlPaste),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = GlPaste_new,
    .tp_dealloc = (destructor)GlPaste_dealloc,
    .tp_methods = GlPaste_methods,
};

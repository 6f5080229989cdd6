/* Counts the spied calls that watched lines make, and shows Python a few of them. */
#include "probe/spies.h"

#define NOT_WATCHED (-1)
#define IN_LIBRARY (-2) /* its caller decides */
#define MAX_LIBRARY_DEPTH 8
#define MOST_PICKS 32 /* of one line's calls of one function, in a frame */
#define LEAST_PICKS 6
#define MOST_CONSTRUCTED 12 /* a frame, whose lines are noted */

static Spies *active; /* borrowed */

static size_t scatter(uintptr_t value)
{
    return (size_t)((uint64_t)value * UINT64_C(0x9E3779B97F4A7C15) >> 40);
}

/* Returns the number of the watched line at which a frame stands, NOT_WATCHED or IN_LIBRARY. */
static int look_up_line(Spies *spies, const RawFrame *frame)
{
    PyCodeObject *code = (PyCodeObject *)frame_code(frame); /* it is running, so it is alive */
    if (!PyCode_Check(code)) return NOT_WATCHED;
    if (PyUnicode_Tailmatch(code->co_filename, spies->library_folder, 0, PY_SSIZE_T_MAX, -1) > 0) {
        return IN_LIBRARY;
    }
    PyObject *place = Py_BuildValue("Oi", code->co_filename, line_at_position(code, frame_position(frame)));
    PyObject *number = place && spies->lines ? PyDict_GetItemWithError(spies->lines, place) : NULL;
    long line = number ? PyLong_AsLong(number) : NOT_WATCHED;
    Py_XDECREF(place);
    PyErr_Clear();
    return line >= 0 && line < MAX_WATCHED_LINES ? (int)line : NOT_WATCHED;
}

static int calling_line(Spies *spies)
{
    PyThreadState *thread = PyThreadState_Get();
    if (thread != spies->thread || spies->is_observing) return NOT_WATCHED;
    RawFrame *frame = running_frame(thread);
    for (int depth = 0; frame && depth < MAX_LIBRARY_DEPTH; depth++, frame = calling_frame(frame)) {
        uintptr_t position = frame_position(frame);
        size_t slot = scatter(position) & (PLACE_CACHE_SIZE - 1);
        if (spies->places[slot].position && spies->places[slot].position != position) slot ^= 1;
        if (spies->places[slot].position != position) {
            spies->places[slot].line = look_up_line(spies, frame);
            spies->places[slot].position = position;
        }
        if (spies->places[slot].line != IN_LIBRARY) return spies->places[slot].line;
    }
    return NOT_WATCHED;
}

/* The place within each stride varies, or a row of tiles could be in step with it. It is the same
 * in each frame, so that the same sprites are picked. */
static void plan_pick(Count *count)
{
    int64_t within = (int64_t)(scatter((uintptr_t)count->picks + 1) % (size_t)count->stride);
    count->next_pick = count->picks * count->stride + within;
}

int count_is_picked(Count *count)
{
    if (count->calls++ != count->next_pick || !count->picks_left) return 0;
    count->picks++;
    count->picks_left--;
    plan_pick(count);
    return 1;
}

/* Calls Python, unseen by any tracer. Returns -1 only for what the game's signal handlers raise. */
static int call_python(PyObject *callback, PyObject *arguments)
{
    PyThreadState *thread = PyThreadState_Get();
    PyThreadState_EnterTracing(thread);
    PyObject *result = arguments ? PyObject_Call(callback, arguments, NULL) : NULL;
    PyThreadState_LeaveTracing(thread);
    Py_XDECREF(arguments);
    Py_XDECREF(result);
    if (!result && (!arguments || PyErr_ExceptionMatches(PyExc_RecursionError))) PyErr_Clear();
    return PyErr_Occurred() ? -1 : 0;
}

static PyObject *tuple_of_arguments(const Call *call)
{
    PyObject *tuple = PyTuple_New(call->count);
    for (Py_ssize_t index = 0; tuple && index < call->count; index++) {
        PyTuple_SET_ITEM(tuple, index, Py_NewRef(call->arguments[index]));
    }
    return tuple;
}

int observe_call(Spies *spies, int line, int number, const Call *call, PyObject *result, int64_t ns)
{
    if (!spies->lines) return 0;
    PyObject *arguments = Py_BuildValue("iiLONOO", line, number, (long long)ns, call->self,
                                        tuple_of_arguments(call),
                                        call->keywords ? call->keywords : Py_None, result);
    spies->is_observing = 1;
    int status = call_python(spies->observe, arguments);
    spies->is_observing = 0;
    return status;
}

static PyObject *watched_call(Spies *spies, int line, int number, const Call *call, PyObject *tuple)
{
    const Spy *spy = &all_spies[number];
    if (spy->is_batch) return call_with_batch(spies, line, number, call, tuple);
    Count *count = &spies->counts[line][number];
    const void *argument = call->count ? call->arguments[0] : NULL;
    if (call->self != count->last_self) count->self_changes++;
    if (argument != count->last_argument) count->argument_changes++;
    count->last_self = call->self;
    count->last_argument = argument;

    int is_picked = count_is_picked(count);
    int64_t start_ns = is_picked ? quick_now() : 0;
    PyObject *result = spy_call_real(spy, call, tuple);
    if (result == Py_True) count->true_results++;
    if (result && is_picked && observe_call(spies, line, number, call, result, quick_now() - start_ns) < 0) {
        Py_CLEAR(result);
    }
    return result;
}

/* Tells Python of a picture that was loaded, or made from the newest such picture. While lines are
 * watched, it also hears of the first few that are constructed. */
static int follow_origin(Spies *spies, int number, const Call *call, PyObject *result)
{
    const Spy *spy = &all_spies[number];
    if (spy->type) {
        if (!spies->lines || spies->is_observing || spies->constructed++ >= MOST_CONSTRUCTED) return 0;
        return call_python(spies->note_origin, Py_BuildValue("iOO", number, Py_None, call->self));
    }
    PyObject *source = PyModule_Check(call->self) && call->count ? call->arguments[0] : call->self;
    if (spies->origins_left <= 0 || !(spy->loads || source == spies->newest_picture)) return 0;
    spies->origins_left--;
    spies->newest_picture = result;
    return call_python(spies->note_origin, Py_BuildValue("iOO", number, source, result));
}

static size_t written_bit(const void *object) { return scatter((uintptr_t)object) & (WRITTEN_BITS - 1); }

PyObject *spied_call(int number, const Call *call, PyObject *tuple)
{
    const Spy *spy = &all_spies[number];
    Spies *spies = active;
    if (!spies || !call->self) return spy_call_real(spy, call, tuple);
    Py_INCREF(spies);
    int line = NOT_WATCHED;
    if (spies->lines) {
        spies->passed++;
        if (spy->writes != WRITES_NOTHING && spy->writes < call->count) {
            size_t bit = written_bit(spy->writes == WRITES_SELF ? call->self : call->arguments[spy->writes]);
            spies->written[bit / 8] |= (uint8_t)(1 << bit % 8);
        }
        line = calling_line(spies);
    }
    PyObject *result = line == NOT_WATCHED ? spy_call_real(spy, call, tuple)
                                         : watched_call(spies, line, number, call, tuple);
    if (result && (spy->loads || spy->derives) && follow_origin(spies, number, call, result) < 0) {
        Py_CLEAR(result);
    }
    Py_DECREF(spies);
    return result;
}

static void arrange(Spies *spies)
{
    for (Spy *spy = all_spies; spy < all_spies + MAX_SPIES; spy++) {
        int stays = !spy->type && (spy->loads || spy->derives);
        spy_put_in_place(spy, spy->is_used && (spies->lines || stays));
    }
}

static PyObject *spies_add(Spies *spies, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"target", "writes", "loads", "derives", "is_batch", NULL};
    PyObject *target, *writes = Py_None;
    int loads = 0, derives = 0, is_batch = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|$Oppp", names, &target, &writes, &loads, &derives,
                                     &is_batch)) {
        return NULL;
    }
    long written = writes == Py_None ? WRITES_NOTHING : PyLong_AsLong(writes);
    if (PyErr_Occurred()) return NULL;
    int number = spies == active ? spy_number(target) : -1;
    if (number < 0) Py_RETURN_NONE;
    Spy *spy = &all_spies[number];
    spy->writes = written < WRITES_SELF ? WRITES_NOTHING : (int)Py_MIN(written, INT_MAX);
    spy->is_used = 1;
    spy->loads = (char)loads;
    spy->derives = (char)derives;
    spy->is_batch = (char)is_batch;
    arrange(spies);
    return PyLong_FromLong(number);
}

static PyObject *spies_watch(Spies *spies, PyObject *lines)
{
    if (lines != Py_None && !PyDict_CheckExact(lines)) return PyErr_Format(PyExc_TypeError, "not a dict");
    if (spies != active) Py_RETURN_NONE;
    Py_XSETREF(spies->lines, lines == Py_None ? NULL : Py_NewRef(lines));
    if (spies->lines) {
        spies->thread = PyThreadState_Get();
        spies->passed = 0;
        spies->constructed = MOST_CONSTRUCTED; /* the first frame only counts */
        memset(spies->places, 0, sizeof(spies->places));
        memset(spies->counts, 0, sizeof(spies->counts));
        memset(spies->written, 0, sizeof(spies->written));
    }
    arrange(spies);
    Py_RETURN_NONE;
}

static PyObject *spies_take(Spies *spies, PyObject *argument)
{
    long picks = PyLong_AsLong(argument), busy = 0;
    PyObject *rows = PyErr_Occurred() ? NULL : PyList_New(0);
    for (int cell = 0; cell < MAX_WATCHED_LINES * MAX_SPIES; cell++) {
        if (spies->counts[cell / MAX_SPIES][cell % MAX_SPIES].calls > LEAST_PICKS) busy++;
    }
    spies->constructed = 0;
    int64_t share = Py_MAX(LEAST_PICKS, Py_MIN(picks / Py_MAX(busy, 1), MOST_PICKS));
    for (int cell = 0; rows && cell < MAX_WATCHED_LINES * MAX_SPIES; cell++) {
        Count *count = &spies->counts[cell / MAX_SPIES][cell % MAX_SPIES];
        if (!count->calls) continue;
        PyObject *row = Py_BuildValue("iiLLLL", cell / MAX_SPIES, cell % MAX_SPIES, (long long)count->calls,
                                      (long long)count->true_results,
                                      (long long)Py_MIN(count->self_changes, count->argument_changes),
                                      (long long)count->stride);
        if (!row || PyList_Append(rows, row) < 0) Py_CLEAR(rows);
        Py_XDECREF(row);
        int64_t stride = count->stride ? count->stride : (count->calls + share - 1) / share;
        *count = (Count){.stride = stride, .picks_left = share + share / 2};
        plan_pick(count);
    }
    return rows;
}

static PyObject *spies_was_written(Spies *spies, PyObject *object)
{
    size_t bit = written_bit(object);
    return PyBool_FromLong(spies->written[bit / 8] >> bit % 8 & 1);
}

static PyObject *spies_close(Spies *spies, PyObject *Py_UNUSED(ignored))
{
    Py_CLEAR(spies->lines);
    if (spies == active) {
        for (Spy *spy = all_spies; spy < all_spies + MAX_SPIES; spy++) spy->is_used = 0;
        arrange(spies);
        active = NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *spies_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *observe, *note_origin, *folder;
    if (!PyArg_ParseTuple(args, "OOU", &observe, &note_origin, &folder)) return NULL;
    Spies *spies = (Spies *)type->tp_alloc(type, 0);
    if (!spies) return NULL;
    if (active) Py_DECREF(spies_close(active, NULL));
    spies->observe = Py_NewRef(observe);
    spies->note_origin = Py_NewRef(note_origin);
    spies->library_folder = Py_NewRef(folder);
    return (PyObject *)(active = spies);
}

static void spies_dealloc(Spies *spies)
{
    Py_DECREF(spies_close(spies, NULL));
    Py_DECREF(spies->observe);
    Py_DECREF(spies->note_origin);
    Py_DECREF(spies->library_folder);
    Py_TYPE(spies)->tp_free(spies);
}

static PyMethodDef methods[] = {
    {"add", METHOD(spies_add), METH_VARARGS | METH_KEYWORDS, NULL},
    {"watch", METHOD(spies_watch), METH_O, NULL},
    {"take", METHOD(spies_take), METH_O, NULL},
    {"was_written", METHOD(spies_was_written), METH_O, NULL},
    {"close", METHOD(spies_close), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef members[] = {
    {"origins_left", T_LONGLONG, offsetof(Spies, origins_left), 0, NULL},
    {"passed", T_LONGLONG, offsetof(Spies, passed), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject SpiesType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Spies",
    .tp_basicsize = sizeof(Spies),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = spies_new,
    .tp_dealloc = (destructor)spies_dealloc,
    .tp_methods = methods,
    .tp_members = members,
};

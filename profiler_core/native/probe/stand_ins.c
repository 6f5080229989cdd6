/* The stand-ins themselves. C has no closures, so each spy has one for each way of calling. */
#include "probe/spies.h"

#define CONVENTION (METH_VARARGS | METH_KEYWORDS | METH_FASTCALL | METH_NOARGS | METH_O | METH_METHOD)

typedef PyObject *(*ArrayFunction)(PyObject *, PyObject *const *, Py_ssize_t);

Spy all_spies[MAX_SPIES];
static hashfunc real_hash;

static PyObject *with_tuple(int number, PyObject *self, PyObject *tuple, PyObject *keywords)
{
    Call call = {self, PySequence_Fast_ITEMS(tuple), keywords, PyTuple_GET_SIZE(tuple)};
    return spied_call(number, &call, tuple);
}

static PyObject *with_one(int number, PyObject *self, PyObject *given)
{
    if (all_spies[number].method->ml_flags & METH_VARARGS) return with_tuple(number, self, given, NULL);
    Call call = {self, &given, NULL, given ? 1 : 0};
    return spied_call(number, &call, NULL);
}

static int as_status(PyObject *result)
{
    if (!result) return -1;
    Py_DECREF(result);
    return 0;
}

#define STAND_INS(tens, ones)                                                                      \
    static PyObject *one_##tens##ones(PyObject *self, PyObject *given)                             \
    {                                                                                              \
        return with_one(tens * 8 + ones, self, given);                                             \
    }                                                                                              \
    static PyObject *keywords_##tens##ones(PyObject *self, PyObject *tuple, PyObject *keywords)    \
    {                                                                                              \
        return with_tuple(tens * 8 + ones, self, tuple, keywords);                                 \
    }                                                                                              \
    static PyObject *array_##tens##ones(PyObject *self, PyObject *const *array, Py_ssize_t count)  \
    {                                                                                              \
        Call call = {self, array, NULL, count};                                                    \
        return spied_call(tens * 8 + ones, &call, NULL);                                           \
    }                                                                                              \
    static int init_##tens##ones(PyObject *self, PyObject *tuple, PyObject *keywords)              \
    {                                                                                              \
        return as_status(with_tuple(tens * 8 + ones, self, tuple, keywords));                      \
    }
#define ROW(tens, ones) \
    {one_##tens##ones, METHOD(keywords_##tens##ones), METHOD(array_##tens##ones), init_##tens##ones},
#define EIGHT(X, tens) X(tens, 0) X(tens, 1) X(tens, 2) X(tens, 3) X(tens, 4) X(tens, 5) X(tens, 6) X(tens, 7)
#define EACH_SPY(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5)

EACH_SPY(STAND_INS)

static const struct {
    PyCFunction one, keywords, array;
    initproc init;
} stand_ins[MAX_SPIES] = {EACH_SPY(ROW)};

PyObject *spy_call_real(const Spy *spy, const Call *call, PyObject *tuple)
{
    if (spy->type) return spy->real_init(call->self, tuple, call->keywords) < 0 ? NULL : Py_NewRef(Py_None);
    void (*real)(void) = (void (*)(void))spy->real_method;
    switch (spy->method->ml_flags & CONVENTION) {
    case METH_VARARGS | METH_KEYWORDS:
        return ((PyCFunctionWithKeywords)real)(call->self, tuple, call->keywords);
    case METH_FASTCALL:
        return ((ArrayFunction)real)(call->self, call->arguments, call->count);
    case METH_VARARGS:
        return spy->real_method(call->self, tuple);
    default:
        return spy->real_method(call->self, call->count ? call->arguments[0] : NULL);
    }
}

/* A built-in function's hash is that of its C pointer, and a game may use one as a key. */
static Py_hash_t steady_hash(PyObject *function)
{
    PyMethodDef *method = ((PyCFunctionObject *)function)->m_ml;
    for (const Spy *spy = all_spies; spy < all_spies + MAX_SPIES; spy++) {
        if (spy->method != method || method->ml_meth != spy->method_stand_in) continue;
        method->ml_meth = spy->real_method;
        Py_hash_t hash = real_hash(function);
        method->ml_meth = spy->method_stand_in;
        return hash;
    }
    return real_hash(function);
}

static PyCFunction stand_in_for(const PyMethodDef *method, int number)
{
    switch (method->ml_flags & CONVENTION) {
    case METH_VARARGS | METH_KEYWORDS:
        return stand_ins[number].keywords;
    case METH_FASTCALL:
        return stand_ins[number].array;
    case METH_VARARGS:
    case METH_NOARGS:
    case METH_O:
        return stand_ins[number].one;
    default:
        return NULL;
    }
}

/* Returns the spy for a C function, a C method or a C type's constructor, or -1 if it can have none. */
int spy_number(PyObject *target)
{
    PyMethodDef *method = NULL;
    PyTypeObject *type = NULL;
    if (PyCFunction_CheckExact(target)) method = ((PyCFunctionObject *)target)->m_ml;
    else if (Py_IS_TYPE(target, &PyMethodDescr_Type)) method = ((PyMethodDescrObject *)target)->d_method;
    else if (PyType_Check(target)) type = (PyTypeObject *)target;
    if (type ? PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) || !type->tp_init : !method) return -1;

    for (int number = 0; number < MAX_SPIES; number++) {
        Spy *spy = &all_spies[number];
        if (spy->method == method && spy->type == type) return number;
        if (spy->method || spy->type) continue;
        if (type) {
            *spy = (Spy){.type = type, .real_init = type->tp_init, .init_stand_in = stand_ins[number].init};
            return number;
        }
        PyCFunction stand_in = stand_in_for(method, number);
        if (!stand_in) return -1;
        *spy = (Spy){.method = method, .real_method = method->ml_meth, .method_stand_in = stand_in};
        if (!real_hash) {
            real_hash = PyCFunction_Type.tp_hash;
            PyCFunction_Type.tp_hash = steady_hash;
        }
        return number;
    }
    return -1;
}

void spy_put_in_place(Spy *spy, int is_in_place)
{
    if (spy->is_in_place == is_in_place) return;
    spy->is_in_place = (char)is_in_place;
    if (spy->type) spy->type->tp_init = is_in_place ? spy->init_stand_in : spy->real_init;
    else spy->method->ml_meth = is_in_place ? spy->method_stand_in : spy->real_method;
}

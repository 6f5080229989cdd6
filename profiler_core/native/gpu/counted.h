/* A graphics library's function, wrapped. recorder/call_rules.py describes Rule and Argument. */
#ifndef FRAMESCOPE_COUNTED_H
#define FRAMESCOPE_COUNTED_H

#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

typedef struct {
    char is_given;
    int position;
    PyObject *keyword, *attributes; /* borrowed from the rule */
} Argument;

typedef struct {
    PyObject *const *values;
    Py_ssize_t count; /* of the positional ones */
    size_t flagged_count;
    PyObject *keywords;
} Call;

/* arguments.c. None of these sets an exception. */
int argument_parse(PyObject *description, void *argument); /* for "O&", so this one may */
int64_t plain_number(PyObject *value);
int64_t argument_number(const Argument *argument, const Call *call, int64_t if_not_given);
int argument_identity(const Argument *argument, const Call *call, uint64_t *identity);

/* tally.c */
void tally_add(Tally *tally, int64_t slot, int64_t amount);
void tally_hide(Tally *tally, unsigned long slots);
void drawing_add_geometry(Drawing *drawing, int64_t mode, int64_t vertices, int64_t instances);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

/* Makes a thumbnail's pixels. */
#ifndef FRAMESCOPE_SHRINK_H
#define FRAMESCOPE_SHRINK_H

#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

/* A picture of 32-bit pixels. */
typedef struct {
    const char *top_row;
    Py_ssize_t pitch, width, height; /* the pitch may be negative */
    int red_shift;                   /* 0 or 16 */
} Pixels32;

PyObject *shrink(const Pixels32 *from, Py_ssize_t width, Py_ssize_t height);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

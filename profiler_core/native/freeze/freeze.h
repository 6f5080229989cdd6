/* Clocks that stand still while the game is frozen, and afterwards leave that time out. */
#ifndef FRAMESCOPE_FREEZE_H
#define FRAMESCOPE_FREEZE_H

#include "native.h"

/* Makes the library that holds `inside` call `ours` where it called the system's `name`, which is
 * at `theirs`. Returns how many places were changed. */
int redirect_import(void *inside, const char *name, void *theirs, void *ours);

/* Stops the clock that redirected libraries read, or starts it again. */
void set_library_clock_running(int is_running);

PyObject *redirect_library_call(PyObject *module, PyObject *args);
PyObject *redirect_python_clock(PyObject *module, PyObject *args);
PyObject *redirect_library_clock(PyObject *module, PyObject *address);
PyObject *set_clocks_running(PyObject *module, PyObject *is_running);

#endif

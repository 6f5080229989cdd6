/* What presenter.c and hooks.c share. The paths start at the Routine of stage/routine.py. */
#ifndef FRAMESCOPE_PRESENTER_H
#define FRAMESCOPE_PRESENTER_H

#include "frame.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

#define PRESENTER_SLOTS(X)                         \
    X(IS_OPEN, "is_open")                          \
    X(IS_QUIET, "is_quiet")                        \
    X(IS_DIRECT, "is_direct")                      \
    X(IS_PRESENTING, "is_presenting")              \
    X(WINDOW, "window")                            \
    X(THREAD, "thread")                            \
    X(HABITS, "habits")                            \
    X(POLLS, "polls")                              \
    X(ENDED_NS, "ended_ns")                        \
    X(USUAL_HABITS, "usual_habits")                \
    X(ASSUMED, "assumed")                          \
    X(UNTIL_FRAME, "until_frame")                  \
    X(PICTURE_FRAME, "picture_frame")              \
    X(LATE_NS, "late_ns")                          \
    X(DUE_NS, "due_ns")                            \
    X(CHECK, "check")                              \
    X(PASTE, "paste")                              \
    X(FINISH, "finish")                            \
    X(EXPOSE, "=expose")                           \
    X(DRAW_ANY, "=draw_any")                       \
    X(FOLLOW_UP, "=follow_up")                     \
    X(COUNT_PRESENT, "=count_present")             \
    X(ENTER_OVERLAY, "=overlay_scope.__enter__")   \
    X(LEAVE_OVERLAY, "=overlay_scope.__exit__")    \
    X(BOUNDARY, "=boundary")                       \
    X(WAIT_NAME, "=sites.wait_name")               \
    X(OWN_SITE, "=sites.before_present")           \
    X(CLOSING_SITE, "=sites.close_frame")          \
    X(HOOKS_SITE, "=sites.hooks")                  \
    X(RECORDER, "=profiler.recorder")              \
    X(CLOSER, "=profiler.native_closer")           \
    X(FRAME_NUMBER, "profiler.state.frame_number") \
    X(START_NS, "profiler.closer.start_ns")        \
    X(LIMITS, "=profiler.closer.budget.limits_ns")

enum { PRESENTER_SLOTS(SLOT_NAME) PRESENTER_SLOT_COUNT };

typedef struct {
    PyObject_HEAD
    Slot slots[PRESENTER_SLOT_COUNT];
    /* The last call that ended a frame: its hook, which is only for comparing, its argument or NULL, and
     * its window. The routine may since have moved to a window that has another hook. */
    const void *last_hook;
    PyObject *last_argument, *last_window;
} Presenter;

#define GET(name) slot_get(self->slots[name])
#define NUMBER(name) slot_int(self->slots[name])
#define IS(name) slot_is_true(self->slots[name])

int presenter_serves(Presenter *self);
PyObject *presenter_present(Presenter *self, PyObject *swap, PyObject *const *args, size_t count, int64_t since_ns);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

/* A last call before SIGTERM or SIGHUP ends the process; on Windows, Ctrl+Break or a closed console.
 *
 * A handler set from Python would show in signal.getsignal(), and would leave a game that is stuck
 * in native code unkillable. This one asks the main thread to make the call, then a new thread,
 * and ends the process by the same signal whether or not either could. */
#include "native.h"

#include <signal.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <errno.h>
#include <pthread.h>
#include <unistd.h>
#endif

#define STEP_MS 100         /* also the main thread's head start: only it can read the window */
#define GIL_PATIENCE_MS 2000
#define CALL_PATIENCE_MS 30000

static PyObject *last_call;
static volatile sig_atomic_t caught, has_begun;

static int make_last_call(void *Py_UNUSED(ignored))
{
    has_begun = 1;
    PyObject *result = PyObject_CallNoArgs(last_call);
    if (!result) PyErr_WriteUnraisable(last_call);
    Py_XDECREF(result);
    return 0;
}

static void make_last_call_here(void *Py_UNUSED(ignored))
{
    PyGILState_STATE state = PyGILState_Ensure();
    make_last_call(NULL);
    PyGILState_Release(state);
}

static void sleep_a_step(void);
static void end_process(void);

/* Runs without the GIL, which may never come. */
static void see_to_the_end(void)
{
    sleep_a_step();
    PyThread_start_new_thread(make_last_call_here, NULL);
    for (int ms = 0; ms < (has_begun ? CALL_PATIENCE_MS : GIL_PATIENCE_MS); ms += STEP_MS)
        sleep_a_step();
    if (!has_begun)
        fputs("framescope: nothing more was saved: the game was stuck in native code\n", stderr);
    end_process();
}

#ifdef _WIN32

static int is_watching;

static void sleep_a_step(void) { Sleep(STEP_MS); }

static void end_process(void) { ExitProcess(STATUS_CONTROL_C_EXIT); } /* as Windows' own handler */

/* Windows calls the newest handler first, on a new thread. So the game's come before this one,
 * except for those of signal(), which share a handler as old as Python's start. */
static BOOL WINAPI on_console_event(DWORD event)
{
    if (event != CTRL_CLOSE_EVENT && (event != CTRL_BREAK_EVENT || PyOS_getsig(SIGBREAK) != SIG_DFL))
        return FALSE;
    if (caught) return TRUE;
    caught = 1;
    Py_AddPendingCall(make_last_call, NULL);
    see_to_the_end();
    return FALSE;
}

static void start_watching(void)
{
    if (!is_watching) is_watching = SetConsoleCtrlHandler(on_console_event, TRUE);
}

static void stop_watching(void)
{
    /* Removing a handler waits for those that are running. */
    if (is_watching && !caught) is_watching = !SetConsoleCtrlHandler(on_console_event, FALSE);
}

#else

static const int ENDINGS[] = {SIGTERM, SIGHUP};
static pid_t watched_pid; /* 0 while there is no watcher */
static pthread_t watcher;
static PyThread_type_lock keep_watching;

static void sleep_a_step(void) { usleep(STEP_MS * 1000); }

static void end_by(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

static void end_process(void) { end_by(caught); }

static void on_signal(int number)
{
    if (getpid() != watched_pid) end_by(number); /* a child that C code forked */
    if (caught) return;                          /* `timeout` and terminals send theirs twice */
    int saved_errno = errno;
    caught = number;
    /* This takes a lock, as it does in Python's own handler. The watcher ends a deadlock too. */
    Py_AddPendingCall(make_last_call, NULL);
    errno = saved_errno;
}

/* It polls, since a pipe would be a descriptor that the game might close and reuse. */
static void *watch(void *Py_UNUSED(ignored))
{
    while (!caught && !PyThread_acquire_lock_timed(keep_watching, STEP_MS * 1000, 0)) continue;
    if (caught) see_to_the_end();
    return NULL;
}

static int start_watcher(void)
{
    if (!(keep_watching = PyThread_allocate_lock())) return 0;
    PyThread_acquire_lock(keep_watching, WAIT_LOCK);
    sigset_t all, before; /* every signal is left to the game's threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&watcher, NULL, watch, NULL) == 0) watched_pid = getpid();
    else PyThread_free_lock(keep_watching);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return watched_pid != 0;
}

static void start_watching(void)
{
    if (getpid() == 1) return; /* a container's first process ignores what it does not handle */
    for (size_t index = 0; index < sizeof(ENDINGS) / sizeof(*ENDINGS); index++) {
        if (PyOS_getsig(ENDINGS[index]) != SIG_DFL || !(watched_pid || start_watcher())) continue;
        struct sigaction action = {.sa_flags = SA_RESTART | SA_ONSTACK};
        action.sa_handler = on_signal;
        sigemptyset(&action.sa_mask);
        sigaction(ENDINGS[index], &action, NULL);
    }
}

static void stop_watching(void)
{
    if (watched_pid != getpid() || caught) return;
    for (size_t index = 0; index < sizeof(ENDINGS) / sizeof(*ENDINGS); index++) {
        if (PyOS_getsig(ENDINGS[index]) == on_signal) signal(ENDINGS[index], SIG_DFL);
    }
    if (caught) return;
    PyThread_release_lock(keep_watching);
    pthread_join(watcher, NULL);
    PyThread_free_lock(keep_watching);
    watched_pid = 0;
}

#endif

PyObject *watch_endings(PyObject *Py_UNUSED(module), PyObject *callback)
{
    Py_XSETREF(last_call, Py_NewRef(callback));
    start_watching();
    Py_RETURN_NONE;
}

PyObject *unwatch_endings(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    stop_watching();
    return PyBool_FromLong(caught);
}

PyObject *end_as_asked(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    if (caught) end_process();
    Py_RETURN_NONE;
}

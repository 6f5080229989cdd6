/* Stands in for the system's counter in a library whose clock cannot be set: SDL. Its timer thread
 * reads this too, without the GIL. */
#include "freeze/freeze.h"

#if defined(_WIN32)
#include <windows.h>
#elif defined(__APPLE__)
#include <mach/mach_time.h>
#endif

/* `state` is one word, so that it needs no lock: the ticks left out, or, while the counter stands,
 * the complement of its reading. */
typedef struct {
    int64_t (*read_real)(void);
    volatile int64_t state;
} Counter;

static int64_t read_counter(Counter *counter)
{
    for (;;) { /* a thread may sleep through a whole freeze between the two readings */
        int64_t state = counter->state;
        if (state < 0) return ~state;
        int64_t ticks = counter->read_real();
        if (state == counter->state) return ticks - state;
    }
}

#if defined(_WIN32)

static int64_t real_ticks(void)
{
    LARGE_INTEGER ticks;
    QueryPerformanceCounter(&ticks);
    return ticks.QuadPart;
}

static Counter counters[] = {{real_ticks, 0}};

static BOOL WINAPI our_performance_counter(LARGE_INTEGER *ticks)
{
    ticks->QuadPart = read_counter(&counters[0]);
    return TRUE;
}

static int redirect_all(void *inside)
{
    return redirect_import(inside, "QueryPerformanceCounter", NULL, (void *)our_performance_counter);
}

#else

static int64_t real_raw_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#ifdef __APPLE__
static int64_t real_ticks(void) { return (int64_t)mach_absolute_time(); }
static Counter counters[] = {{real_raw_ns, 0}, {real_ticks, 0}};
static uint64_t our_absolute_time(void) { return (uint64_t)read_counter(&counters[1]); }
#else
static Counter counters[] = {{real_raw_ns, 0}};
#endif

/* SDL's ticks come from the raw clock. It reads the others for deadlines that the kernel keeps. */
static int our_clock_gettime(clockid_t which, struct timespec *now)
{
    if (which != CLOCK_MONOTONIC_RAW) return clock_gettime(which, now);
    int64_t now_ns = read_counter(&counters[0]);
    now->tv_sec = (time_t)(now_ns / 1000000000);
    now->tv_nsec = (long)(now_ns % 1000000000);
    return 0;
}

static int redirect_all(void *inside)
{
    int places = redirect_import(inside, "clock_gettime", (void *)clock_gettime, (void *)our_clock_gettime);
#ifdef __APPLE__
    places += redirect_import(inside, "mach_absolute_time", (void *)mach_absolute_time, (void *)our_absolute_time);
#endif
    return places;
}

#endif

static int is_redirected;

void set_library_clock_running(int is_running)
{
    for (size_t index = 0; is_redirected && index < sizeof(counters) / sizeof(*counters); index++) {
        Counter *counter = &counters[index];
        int64_t reading = read_counter(counter);
        counter->state = is_running ? counter->read_real() - reading : ~reading;
    }
}

/* Takes the address of one of a library's functions. Returns whether its clock is now ours. */
PyObject *redirect_library_clock(PyObject *Py_UNUSED(module), PyObject *address)
{
    void *inside = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred()) return NULL;
    int places = redirect_all(inside);
    is_redirected |= places > 0;
    return PyBool_FromLong(places);
}

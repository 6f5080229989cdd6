/* What the sampler needs of the operating system. Nothing here needs the GIL. */
#ifndef FRAMESCOPE_SYSTEM_H
#define FRAMESCOPE_SYSTEM_H

#define READS_INTERPRETER
#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

#define MAX_RANGES 64
#define UNKNOWN (-1)

typedef struct {
    uintptr_t address;
    size_t size;
    void *copy;
} Range;

/* Copies our own memory through the kernel, in order, so that a bad address is an error and no
 * crash. Returns 0, or the system's error number. */
int copy_ranges(const Range *ranges, int count);

/* Returns whether it could. */
static inline int copy_memory(void *copy, uintptr_t address, size_t size)
{
    Range range = {address, size, copy};
    return !copy_ranges(&range, 1);
}

/* A thread of our own that Python does not know of, and a lock that it shares with the game's. */
typedef struct Worker Worker;
Worker *worker_new(void (*run)(void *), void *argument);
int worker_start(Worker *worker); /* returns 0, or the system's error number */
void worker_join(Worker *worker);
int worker_is_inherited(const Worker *worker); /* after fork(), the thread is gone and the lock stuck */
void worker_adopt(Worker *worker);             /* in a child, if it was not running at the fork() */
void worker_sleep(Worker *worker, int64_t duration_ns);
void worker_lock(Worker *worker);
void worker_unlock(Worker *worker);
void worker_free(Worker *worker);

void prepare_own_thread(void); /* called by the worker, so that it wakes on time */
int64_t own_cpu_ns(void);      /* or UNKNOWN */
int has_spare_core(void);

typedef enum {
    SEEN_NOTHING,
    SEEN_BUSY,    /* on a CPU, or perhaps only ready for one */
    SEEN_READY,
    SEEN_ASLEEP,  /* perhaps for the GIL */
    SEEN_BLOCKED, /* not for the GIL */
    SEEN_AT_GIL,
} Sighting;

/* Another thread of the process, which may end at any time. */
typedef uintptr_t ThreadHandle;
ThreadHandle thread_open(uint64_t native_id);
void thread_close(ThreadHandle thread);
int64_t thread_cpu_ns(ThreadHandle thread); /* or UNKNOWN */
Sighting thread_sighting(ThreadHandle thread, const volatile Gil *gil);

int count_gil_waiters(const volatile Gil *gil); /* at least so many, or UNKNOWN */

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

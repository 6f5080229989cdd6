/* The sampler's thread, memory and other threads on Windows. */
#include "system.h"

#ifdef _WIN32

#include <process.h>
#include <windows.h>

#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif
#define CALIBRATION_NS 100000

struct Worker {
    void (*run)(void *);
    void *argument;
    HANDLE thread, timer;
    SRWLOCK lock;
};

static double cycles_per_ns; /* 0 where threads' cycles are not counted, as under Wine */
static int is_wine;

int copy_ranges(const Range *ranges, int count)
{
    for (const Range *range = ranges; range < ranges + count; range++) {
        if (!ReadProcessMemory(GetCurrentProcess(), (void *)range->address, range->copy, range->size, NULL))
            return (int)GetLastError();
    }
    return 0;
}

Worker *worker_new(void (*run)(void *), void *argument)
{
    /* Other timers tick every 15.6 ms, unless timeBeginPeriod() changes the game's sleeps too. */
    HANDLE timer =
        CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    Worker *worker = malloc(sizeof(Worker));
    if (worker) *worker = (Worker){run, argument, NULL, timer, SRWLOCK_INIT};
    else if (timer) CloseHandle(timer);
    return worker;
}

static unsigned __stdcall begin(void *argument)
{
    Worker *worker = argument;
    worker->run(worker->argument);
    return 0;
}

int worker_start(Worker *worker)
{
    worker->thread = (HANDLE)_beginthreadex(NULL, 0, begin, worker, 0, NULL);
    return worker->thread ? 0 : ERROR_NOT_ENOUGH_MEMORY;
}

void worker_join(Worker *worker)
{
    WaitForSingleObject(worker->thread, INFINITE);
    CloseHandle(worker->thread);
}

int worker_is_inherited(const Worker *Py_UNUSED(worker)) { return 0; }

void worker_adopt(Worker *Py_UNUSED(worker)) {}

void worker_sleep(Worker *worker, int64_t duration_ns)
{
    LARGE_INTEGER due = {.QuadPart = -duration_ns / 100};
    if (worker->timer && SetWaitableTimer(worker->timer, &due, 0, NULL, NULL, FALSE))
        WaitForSingleObject(worker->timer, INFINITE);
    else Sleep((DWORD)(duration_ns / 1000000) + 1); /* before Windows 10 1803 */
}

void worker_lock(Worker *worker) { AcquireSRWLockExclusive(&worker->lock); }

void worker_unlock(Worker *worker) { ReleaseSRWLockExclusive(&worker->lock); }

void worker_free(Worker *worker)
{
    if (worker->timer) CloseHandle(worker->timer);
    free(worker);
}

/* Returns the rate over a short spin, which is too low if the spin was interrupted. */
static double measure_cycles_per_ns(void)
{
    ULONG64 before, after;
    int64_t start_ns = real_now();
    if (!QueryThreadCycleTime(GetCurrentThread(), &before)) return 0;
    while (real_now() - start_ns < CALIBRATION_NS) continue;
    if (!QueryThreadCycleTime(GetCurrentThread(), &after)) return 0;
    return (double)(after - before) / (double)(real_now() - start_ns);
}

/* At the game's own priority, it would get a shared core only once the game sleeps. */
void prepare_own_thread(void)
{
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    is_wine = GetProcAddress(GetModuleHandleW(L"ntdll"), "wine_get_version") != NULL;
    for (int round = 0; round < 3; round++) cycles_per_ns = fmax(cycles_per_ns, measure_cycles_per_ns());
}

int64_t own_cpu_ns(void) { return thread_cpu_ns((ThreadHandle)GetCurrentThread()); }

/* Goes by the time since the last call, in which half a core must have been idle. */
int has_spare_core(void)
{
    static int64_t asked_ns, idled_ns;
    DWORD_PTR allowed, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed && !(allowed & (allowed - 1)))
        return 0;
    FILETIME idle, kernel, user;
    if (!GetSystemTimes(&idle, &kernel, &user)) return 1;
    int64_t now_ns = real_now(), idle_ns = ((int64_t)idle.dwHighDateTime << 32 | idle.dwLowDateTime) * 100;
    int is_spare = !asked_ns || idle_ns - idled_ns > (now_ns - asked_ns) / 2;
    asked_ns = now_ns;
    idled_ns = idle_ns;
    return is_spare;
}

ThreadHandle thread_open(uint64_t native_id)
{
    return (ThreadHandle)OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, (DWORD)native_id);
}

void thread_close(ThreadHandle thread)
{
    if (thread) CloseHandle((HANDLE)thread);
}

int64_t thread_cpu_ns(ThreadHandle thread)
{
    ULONG64 cycles;
    if (cycles_per_ns <= 0 || !QueryThreadCycleTime((HANDLE)thread, &cycles)) return UNKNOWN;
    return (int64_t)((double)cycles / cycles_per_ns);
}

/* Windows tells a thread's state only in a list of every process's, which takes milliseconds. */
Sighting thread_sighting(ThreadHandle Py_UNUSED(thread), const volatile Gil *Py_UNUSED(gil))
{
    return SEEN_NOTHING;
}

int count_gil_waiters(const volatile Gil *gil)
{
    if (COUNTS_GIL_WAITERS_ON_WINDOWS) return Py_MAX(gil->condition.counted.waiting, 0);
    if (is_wine) return UNKNOWN; /* its condition variables count wake-ups, and have no queue */
    return gil->condition.queue ? 1 : 0;
}

#endif

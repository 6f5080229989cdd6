/* The sampler's thread on Linux and macOS. */
#include "system.h"

#ifndef _WIN32

#include <pthread.h>
#include <signal.h>

struct Worker {
    void (*run)(void *);
    void *argument;
    pthread_t thread;
    pthread_mutex_t lock;
    unsigned long forks;
#ifdef __linux__
    unsigned long native_id;
#endif
};

static unsigned long forks; /* that led to this process */

static void count_fork(void) { forks++; }

Worker *worker_new(void (*run)(void *), void *argument)
{
    static int counts_forks;
    if (!counts_forks) counts_forks = !pthread_atfork(NULL, NULL, count_fork);
    Worker *worker = malloc(sizeof(Worker));
    if (!worker) return NULL;
    *worker = (Worker){.run = run, .argument = argument, .forks = forks};
    pthread_mutex_init(&worker->lock, NULL);
    return worker;
}

static void *begin(void *argument)
{
    Worker *worker = argument;
#ifdef __linux__
    worker->native_id = PyThread_get_thread_native_id();
#endif
    worker->run(worker->argument);
    return NULL;
}

int worker_start(Worker *worker)
{
    sigset_t all, before; /* the game's signals must go to the game's threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&worker->thread, NULL, begin, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void worker_join(Worker *worker)
{
    pthread_join(worker->thread, NULL);
#ifdef __linux__ /* it is listed a moment longer, and Python counts that list when it forks */
    char path[48];
    snprintf(path, sizeof(path), "/proc/self/task/%lu", worker->native_id);
    for (int tries = 0; tries < 1000 && !access(path, F_OK); tries++) worker_sleep(worker, 50000);
#endif
}

int worker_is_inherited(const Worker *worker) { return worker->forks != forks; }

void worker_adopt(Worker *worker) { worker->forks = forks; }

void worker_sleep(Worker *Py_UNUSED(worker), int64_t duration_ns)
{
    struct timespec duration = {0, (long)duration_ns};
    nanosleep(&duration, NULL);
}

void worker_lock(Worker *worker) { pthread_mutex_lock(&worker->lock); }

void worker_unlock(Worker *worker) { pthread_mutex_unlock(&worker->lock); }

void worker_free(Worker *worker) { free(worker); }

int64_t own_cpu_ns(void)
{
    struct timespec used;
    if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used)) return UNKNOWN;
    return (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

int count_gil_waiters(const volatile Gil *Py_UNUSED(gil)) { return UNKNOWN; }

#endif

/* Memory and other threads, as Linux shows them. */
#include "system.h"

#ifdef __linux__

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define GIL_SIZE (offsetof(Gil, condition) + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t)))
#define SHORTEST_SLICE_NS 100000

int copy_ranges(const Range *ranges, int count)
{
    struct iovec from[MAX_RANGES], to[MAX_RANGES];
    size_t total = 0;
    for (int index = 0; index < count; index++) {
        from[index] = (struct iovec){(void *)ranges[index].address, ranges[index].size};
        to[index] = (struct iovec){ranges[index].copy, ranges[index].size};
        total += ranges[index].size;
    }
    ssize_t copied = process_vm_readv(getpid(), to, (size_t)count, from, (size_t)count, 0);
    if (copied < 0) return errno;
    return (size_t)copied == total ? 0 : EFAULT;
}

/* Since Linux 6.12, a thread that asks for a short slice runs as soon as it wakes. Otherwise it may
 * get a shared core only once the game sleeps, and would take work for sleep. */
void prepare_own_thread(void)
{
    prctl(PR_SET_NAME, "framescope");
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } wishes = {0};
    if (syscall(SYS_sched_getattr, 0, &wishes, sizeof(wishes), 0) || wishes.policy != SCHED_OTHER) return;
    wishes.slice_ns = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &wishes, 0);
}

/* Returns whether it could. The file is not kept open: a game may close descriptors wholesale. */
static int read_text(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    ssize_t length = read(file, text, size - 1);
    close(file);
    text[Py_MAX(length, 0)] = '\0';
    return length > 0;
}

int has_spare_core(void)
{
    cpu_set_t allowed;
    if (!sched_getaffinity(0, sizeof(allowed), &allowed) && CPU_COUNT(&allowed) < 2) return 0;
    char text[128];
    long ready; /* threads that want a CPU now, this one among them */
    if (!read_text("/proc/loadavg", text, sizeof(text)) || sscanf(text, "%*s %*s %*s %ld", &ready) != 1)
        return 1;
    return ready <= sysconf(_SC_NPROCESSORS_ONLN);
}

ThreadHandle thread_open(uint64_t native_id) { return (ThreadHandle)native_id; }

void thread_close(ThreadHandle Py_UNUSED(thread)) {}

int64_t thread_cpu_ns(ThreadHandle thread)
{
    struct timespec used; /* the number that pthread_getcpuclockid() would give */
    if (clock_gettime((clockid_t)(~(uint32_t)thread << 3 | 6), &used)) return UNKNOWN;
    return (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

Sighting thread_sighting(ThreadHandle thread, const volatile Gil *gil)
{
    int64_t before_ns = thread_cpu_ns(thread);
    if (thread_cpu_ns(thread) > before_ns) return SEEN_BUSY; /* a tenth of the file's cost */

    char path[64], text[256]; /* "running", or a system call's number and arguments */
    snprintf(path, sizeof(path), "/proc/self/task/%lu/syscall", (unsigned long)thread);
    if (!read_text(path, text, sizeof(text))) return SEEN_NOTHING;
    if (text[0] == 'r') return SEEN_READY;
    unsigned long futex;
    if (sscanf(text, "%*d %lx", &futex) == 1 && futex - (uintptr_t)gil < GIL_SIZE) return SEEN_AT_GIL;
#ifdef __GLIBC__
    return SEEN_BLOCKED;
#else
    return SEEN_ASLEEP; /* musl's waiters sleep on an address of their own */
#endif
}

#endif

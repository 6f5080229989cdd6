/* The clock of time.perf_counter_ns(), on every platform. */
#ifndef FRAMESCOPE_CLOCK_H
#define FRAMESCOPE_CLOCK_H

/* Returns the time. It needs no GIL. */
static inline int64_t real_now(void)
{
#if defined(__linux__)
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
#else
    return perf_counter_ns();
#endif
}

#if defined(__linux__) && defined(__x86_64__) && defined(__GNUC__)
#define HAS_QUICK_CLOCK

/* A reading of the real clock, which the CPU's counter may extend by up to `reach` ticks. */
typedef struct {
    uint64_t ticks, reach, rate; /* nanoseconds a tick, times 2^32 */
    int64_t ns;
} Anchor;

extern Anchor clock_anchor;
int64_t clock_read_afresh(void);

/* Returns the time at half the cost of real_now(), where spans follow each other closely. It needs the GIL. */
static inline int64_t quick_now(void)
{
    uint64_t passed = clock_anchor.reach ? __builtin_ia32_rdtsc() - clock_anchor.ticks : 0;
    if (passed >= clock_anchor.reach) return clock_read_afresh();
    return clock_anchor.ns + (int64_t)(passed * clock_anchor.rate >> 32);
}
#else
#define quick_now real_now
#endif

#endif

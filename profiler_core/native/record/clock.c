/* Anchors the CPU's time-stamp counter to the real clock. Times are never more than 20 us from a
 * real reading, so no drift can build up. */
#include "native.h"

#ifdef HAS_QUICK_CLOCK

#define REACH_NS UINT64_C(20000)
#define SLOW_READING_TICKS 600 /* we were interrupted, so the two clocks were not read together */
#define RATE_PERIOD_NS 20000000
#define RATE_TOLERANCE 1e-3

Anchor clock_anchor;

/* Linux uses the counter itself only if it is steady, and the same on every core. */
static int is_trusted(void)
{
    static int answer = -1;
    if (answer >= 0) return answer;
    char name[8] = {0};
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    answer = file && fgets(name, sizeof(name), file) && !strcmp(name, "tsc\n");
    if (file) fclose(file);
    return answer;
}

/* Returns the rate, or 0 if the last two periods disagree, as they do across a suspend. */
static uint64_t measured_rate(uint64_t ticks, int64_t now_ns)
{
    static uint64_t since_ticks, rate;
    static int64_t since_ns;
    static double before;
    if (now_ns - since_ns < RATE_PERIOD_NS) return rate;
    double latest = (double)(now_ns - since_ns) / (double)Py_MAX(ticks - since_ticks, 1);
    int agrees = latest < 16 && fabs(latest - before) < RATE_TOLERANCE * latest;
    since_ticks = ticks;
    since_ns = now_ns;
    before = latest;
    return rate = agrees ? (uint64_t)(latest * 4294967296.0) : 0;
}

int64_t clock_read_afresh(void)
{
    static int64_t floor_ns; /* no time that was given out is later */
    if (!is_trusted()) return real_now();
    uint64_t before = __builtin_ia32_rdtsc();
    int64_t now_ns = real_now();
    uint64_t took = __builtin_ia32_rdtsc() - before;
    Anchor *anchor = &clock_anchor;
    if (anchor->reach) floor_ns = anchor->ns + (int64_t)(anchor->reach * anchor->rate >> 32);
    anchor->reach = 0;
    if (now_ns < floor_ns) return floor_ns;
    if (took < SLOW_READING_TICKS) {
        uint64_t ticks = before + took / 2, rate = measured_rate(ticks, now_ns);
        *anchor = (Anchor){ticks, rate ? (REACH_NS << 32) / rate : 0, rate, now_ns};
    }
    return now_ns;
}

#endif

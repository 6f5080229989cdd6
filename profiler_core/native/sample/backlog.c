/* The samples that no frame has taken yet. A frame may last for hours, so they are thinned. */
#include "sampler.h"

#define COARSEST_GRAIN_NS INT64_C(600000000000)

/* Joins each thread's neighbouring samples, up to the grain. The one that stands for both is
 * drawn by weight, so that every stack keeps its expected time. */
static void thin(Backlog *backlog)
{
    Sample *latest[MAX_THREADS] = {0};
    int kept = 0;
    for (int index = 0; index < backlog->count; index++) {
        Sample sample = backlog->samples[index], **open = &latest[sample.thread % MAX_THREADS];
        int64_t both_ns = *open ? (*open)->weight_ns + sample.weight_ns : 0;
        if (both_ns && both_ns <= backlog->grain_ns && (*open)->thread == sample.thread) {
            backlog->random = mix_in(backlog->random, (uint64_t)sample.time_ns);
            if ((int64_t)(backlog->random % (uint64_t)both_ns) < sample.weight_ns) **open = sample;
            (*open)->weight_ns = both_ns;
            (*open)->is_thinned = 1;
        } else {
            *(*open = &backlog->samples[kept++]) = sample;
        }
    }
    backlog->count = kept;
}

static void append(Backlog *backlog, const Sample *sample)
{
    if (backlog->count == backlog->limit) {
        backlog->grain_ns = Py_MAX(backlog->grain_ns, 2 * PERIOD_NS);
        while (backlog->grain_ns < COARSEST_GRAIN_NS) {
            thin(backlog);
            if (backlog->count <= backlog->limit / 4 * 3) break;
            backlog->grain_ns *= 2;
        }
    }
    if (backlog->count < backlog->limit) backlog->samples[backlog->count++] = *sample;
    else backlog->lost++;
}

/* Adds the sample of the thread in a slot. One with NO_STACK only ends that thread's wait. */
void backlog_add(Backlog *backlog, int slot, const Sample *given)
{
    Sample sample = *given, *wait = &backlog->waits[slot];
    sample.time_ns = Py_MAX(sample.time_ns, backlog->taken_until_ns + 1); /* its frame closed meanwhile */
    if (wait->thread && wait->thread == sample.thread && wait->stack == sample.stack &&
        wait->activity == sample.activity && wait->holder == sample.holder) {
        wait->time_ns = sample.time_ns;
        wait->weight_ns += sample.weight_ns;
        return;
    }
    if (wait->thread && wait->weight_ns) append(backlog, wait);
    wait->thread = 0;
    if (sample.stack == NO_STACK) return;
    if (sample.activity == ACTIVITY_BLOCKED || sample.activity == ACTIVITY_RELEASED) *wait = sample;
    else append(backlog, &sample);
    backlog->slots_used = Py_MAX(backlog->slots_used, slot + 1);
}

/* Returns how much of a wait that still goes on came after `until_ns`. */
static int64_t weight_after(const Sample *wait, int64_t until_ns)
{
    return Py_MIN(wait->weight_ns, Py_MAX(wait->time_ns - until_ns, 0));
}

/* Copies the samples up to a time, but not those of idle threads. Returns how many there are:
 * at most `count` and `slots_used` together. */
int backlog_copy(const Backlog *backlog, int64_t until_ns, uint64_t caller, Sample *copies)
{
    int count = 0;
    for (int index = 0; index < backlog->count; index++) {
        if (backlog->samples[index].time_ns <= until_ns) copies[count++] = backlog->samples[index];
    }
    for (int slot = 0; slot < backlog->slots_used; slot++) {
        Sample wait = backlog->waits[slot];
        wait.weight_ns -= weight_after(&wait, until_ns);
        wait.time_ns = Py_MIN(wait.time_ns, until_ns);
        int is_idle = wait.is_from_earlier_frame && wait.thread != caller;
        if (wait.thread && wait.weight_ns && !is_idle) copies[count++] = wait;
    }
    return count;
}

void backlog_forget(Backlog *backlog, int64_t until_ns)
{
    int kept = 0;
    for (int index = 0; index < backlog->count; index++) {
        if (backlog->samples[index].time_ns > until_ns) backlog->samples[kept++] = backlog->samples[index];
    }
    for (Sample *wait = backlog->waits; wait < backlog->waits + backlog->slots_used; wait++) {
        int64_t rest_ns = weight_after(wait, until_ns);
        if (rest_ns < wait->weight_ns) wait->is_from_earlier_frame = 1;
        wait->weight_ns = rest_ns;
    }
    backlog->count = kept;
    backlog->grain_ns = 0;
    backlog->taken_until_ns = until_ns;
}

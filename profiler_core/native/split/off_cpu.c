/* analysis/pace/off_cpu.py, which gives the reasons, for one frame at a time. */
#include "split/split.h"
#include <math.h>

static int is_on_cpu(int part) { return part == PART_WORK || part == PART_GC || part == PART_OVERLAY; }

static int64_t on_cpu_ns(const int64_t *parts_ns)
{
    return parts_ns[PART_WORK] + parts_ns[PART_GC] + parts_ns[PART_OVERLAY];
}

static int64_t off_cpu_ns(const Evidence *frame)
{
    return frame->cpu_ns < 0 ? 0 : Py_MAX(0, on_cpu_ns(frame->by_spans_ns) - frame->cpu_ns);
}

/* The usual frames together. */
typedef struct {
    Weights weights;
    int blames_gil; /* for time off the CPU that no sample explains */
} Pool;

static Pool pool_of(const Evidence *frames, Py_ssize_t count)
{
    Pool pool;
    memset(&pool, 0, sizeof(pool));
    int64_t work_ns = 0, off_ns = 0;
    for (const Evidence *frame = frames; frame < frames + count; frame++) {
        if (frame->is_hitch) continue;
        work_ns += frame->by_spans_ns[PART_WORK];
        off_ns += off_cpu_ns(frame);
        for (int part = 0; part < PARTS; part++) {
            pool.weights.all_ns[part] += frame->weights.all_ns[part];
            pool.weights.gil_ns[part] += frame->weights.gil_ns[part];
            pool.weights.blocked_ns[part] += frame->weights.blocked_ns[part];
            pool.weights.released_ns[part] += frame->weights.released_ns[part];
        }
    }
    double gil_share = pool.weights.gil_ns[PART_WORK] / fmax(pool.weights.all_ns[PART_WORK], 1);
    pool.blames_gil = gil_share * (double)work_ns > (double)off_ns / 2;
    return pool;
}

static int64_t share_of(int64_t time_ns, double weight_ns, double all_ns)
{
    return weight_ns ? (int64_t)(rint((double)time_ns * (weight_ns / fmax(all_ns, 1)) * 1e3) / 1e3) : 0;
}

static void correct(const Evidence *frame, const Pool *pool, Split *split)
{
    int64_t gil_ns[PARTS], blocked_ns[PARTS], released_ns[PARTS], *parts_ns = split->part_ns;
    int has_clock = frame->cpu_ns >= 0, is_sampled = pool->weights.all_ns[PART_WORK] != 0;
    for (int part = 0; part < PARTS; part++) {
        int has_samples = frame->weights.all_ns[part] != 0;
        const Weights *from = has_samples || (has_clock && is_on_cpu(part)) ? &frame->weights : &pool->weights;
        int64_t time_ns = parts_ns[part] = frame->by_spans_ns[part];
        gil_ns[part] = share_of(time_ns, from->gil_ns[part], from->all_ns[part]);
        blocked_ns[part] = share_of(time_ns, from->blocked_ns[part], from->all_ns[part]);
        released_ns[part] = share_of(time_ns, from->released_ns[part], from->all_ns[part]);
        is_sampled |= has_samples;
    }
    int64_t unseen_ns = off_cpu_ns(frame) - on_cpu_ns(gil_ns) - on_cpu_ns(blocked_ns);
    int64_t other_waits_ns = blocked_ns[PART_WORK] + released_ns[PART_WORK];
    int is_gil = gil_ns[PART_WORK] > other_waits_ns || (pool->blames_gil && !other_waits_ns);

    for (int part = 0; part < PARTS; part++) {
        if (part == PART_OVERLAY) continue;
        parts_ns[part] -= gil_ns[part];
        parts_ns[PART_GIL] += gil_ns[part];
    }
    parts_ns[PART_WORK] -= blocked_ns[PART_WORK];
    parts_ns[PART_BLOCKED] += blocked_ns[PART_WORK];
    if (is_sampled) {
        double works_share = (double)parts_ns[PART_WORK] / (double)Py_MAX(on_cpu_ns(parts_ns), 1);
        int64_t own_ns = (int64_t)rint((double)unseen_ns * works_share);
        unseen_ns = Py_MAX(own_ns, Py_MIN(unseen_ns, released_ns[PART_WORK]));
    }
    unseen_ns = Py_MIN(Py_MAX(unseen_ns, 0), parts_ns[PART_WORK]);
    parts_ns[PART_WORK] -= unseen_ns;
    parts_ns[is_gil ? PART_GIL : PART_BLOCKED] += unseen_ns;

    split->unsure_ns = has_clock ? 0 : is_sampled ? released_ns[PART_WORK] : parts_ns[PART_WORK];
    split->start_ns = frame->start_ns;
}

void take_out_waits(const Evidence *frames, Py_ssize_t count, Split *splits)
{
    Pool pool = pool_of(frames, count);
    for (Py_ssize_t index = 0; index < count; index++) correct(&frames[index], &pool, &splits[index]);
}

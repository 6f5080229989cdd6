/* The sampled blocks that are still alive, and the pace of sampling.
 *
 * A block that is large, or a grain or more, is always sampled and stands for itself. The rest are
 * laid end to end, and one is sampled about every grain, to stand for that many bytes. */
#include "allocations.h"

#define SAMPLE_PERIOD_NS 250000 /* the grain doubles while samples come faster than this */
#define SAMPLES_A_PACE 128

#ifdef _WIN32
#include <windows.h>
static SRWLOCK lock = SRWLOCK_INIT;
static void take_lock(void) { AcquireSRWLockExclusive(&lock); }
void heap_unlock(void) { ReleaseSRWLockExclusive(&lock); }
static void watch_forks(void) {}
#else
#include <pthread.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void take_lock(void) { pthread_mutex_lock(&lock); }
void heap_unlock(void) { pthread_mutex_unlock(&lock); }

static void stop_in_child(void)
{
    heap_is_on = 0;
    heap_unlock();
}

static void watch_forks(void) { pthread_atfork(take_lock, heap_unlock, stop_in_child); }
#endif

Heap *heap;
volatile int heap_is_on;
volatile int64_t heap_grain = LEAST_GRAIN;
volatile uint16_t survivor_buckets[SURVIVOR_BUCKETS];

int heap_lock(void)
{
    if (!heap_is_on) return 0;
    take_lock();
    if (heap_is_on) return 1;
    heap_unlock();
    return 0;
}

/* Returns 0 if there is no memory. The caller holds the GIL. */
int heap_start(void)
{
    if (!heap) {
        if (!(heap = calloc(1, sizeof(Heap)))) return 0;
        heap->origins.maker_count = heap->origins.origin_count = 1;
        heap->random = 1;
        watch_forks();
    }
    take_lock();
    heap_forget_all();
    while (heap->changed_count) heap->changes[heap->changed[--heap->changed_count]] = (Change){0, 0, 0};
    for (int row = 0; row < heap->origins.maker_count; row++) heap->origins.makers[row].owner = -1;
    heap->paced_ns = perf_counter_ns();
    heap->samples_since_paced = 0;
    heap_grain = LEAST_GRAIN;
    heap_is_on = 1;
    heap_unlock();
    return 1;
}

static int64_t random_below(int64_t limit)
{
    heap->random = heap->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int64_t)((heap->random >> 16) % (uint64_t)limit);
}

static void note(int32_t origin, int64_t allocated, int64_t alive)
{
    Change *change = &heap->changes[origin];
    if (!change->is_listed) heap->changed[heap->changed_count++] = origin;
    *change = (Change){change->allocated + allocated, change->alive + alive, 1};
}

static void remove_survivor(uintptr_t address)
{
    volatile uint16_t *link = &survivor_buckets[survivor_bucket(address)];
    while (*link && heap->survivors[*link].address != address) link = &heap->survivors[*link].next;
    uint16_t row = *link;
    if (!row) return;
    Survivor *survivor = &heap->survivors[row];
    note(survivor->origin, 0, -survivor->weight);
    *link = survivor->next;
    *survivor = (Survivor){.next = heap->first_free};
    heap->first_free = row;
}

/* Returns the weight of a sample that is kept by lot if it is too light, or 0. The mean is as before. */
static int64_t weight_by_lot(int64_t weight)
{
    if (weight >= heap->least_weight) return weight;
    return random_below(heap->least_weight) < weight ? heap->least_weight : 0;
}

static void thin(void)
{
    heap->least_weight *= 2;
    for (Survivor *each = heap->survivors + 1; each <= heap->survivors + heap->rows_used; each++) {
        if (!each->address) continue;
        int64_t weight = weight_by_lot(each->weight);
        note(each->origin, 0, weight - each->weight);
        if (!(each->weight = weight)) remove_survivor(each->address);
    }
}

static void add_survivor(uintptr_t address, int64_t weight, int32_t origin)
{
    remove_survivor(address);
    while (!heap->first_free && heap->rows_used == MAX_SURVIVORS - 1) thin();
    if (!(weight = weight_by_lot(weight))) return;
    uint16_t row = heap->first_free ? heap->first_free : ++heap->rows_used;
    if (heap->first_free) heap->first_free = heap->survivors[row].next;
    volatile uint16_t *bucket = &survivor_buckets[survivor_bucket(address)];
    heap->survivors[row] = (Survivor){address, weight, origin, *bucket};
    *bucket = row;
    note(origin, 0, weight);
}

void heap_pace(void)
{
    int64_t now_ns = perf_counter_ns(), due_ns = (int64_t)SAMPLES_A_PACE * SAMPLE_PERIOD_NS;
    int64_t elapsed_ns = now_ns - heap->paced_ns;
    if (heap->samples_since_paced >= SAMPLES_A_PACE) {
        if (elapsed_ns < due_ns && heap_grain < 1 << 30) heap_grain *= 2;
    } else if (elapsed_ns > 3 * due_ns) {
        int divisor = heap->samples_since_paced < SAMPLES_A_PACE / 8 ? 8 : 2;
        heap_grain = Py_MAX(LEAST_GRAIN, heap_grain / divisor);
    } else {
        return;
    }
    heap->paced_ns = now_ns;
    heap->samples_since_paced = 0;
}

/* Samples a block that is large, or that has used `bytes_left` up. */
void heap_sample(void *block, size_t size, volatile int64_t *bytes_left)
{
    if (!heap_lock()) {
        *bytes_left = LEAST_GRAIN;
        return;
    }
    int64_t grain = heap_grain, weight = (int64_t)size;
    if (weight < Py_MIN(grain, LARGE_BLOCK)) {
        int64_t left = Py_MAX(*bytes_left, -weight);
        /* Uneven gaps, or a loop that allocates in a pattern would be sampled at one line alone. */
        for (weight = 0; left < 0; weight += grain) left += grain / 2 + random_below(grain);
        *bytes_left = left;
    }
    if (block && weight) {
        int32_t origin = origin_of_this_thread(&heap->origins);
        note(origin, weight, 0);
        add_survivor((uintptr_t)block, weight, origin);
        if (size < LARGE_BLOCK && ++heap->samples_since_paced >= SAMPLES_A_PACE) heap_pace();
    }
    heap_unlock();
}

void heap_forget(void *block)
{
    if (!heap_lock()) return;
    remove_survivor((uintptr_t)block);
    heap_unlock();
}

void heap_forget_all(void)
{
    for (int row = 1; row <= heap->rows_used; row++) {
        if (heap->survivors[row].address) remove_survivor(heap->survivors[row].address);
    }
    heap->least_weight = LEAST_GRAIN;
}

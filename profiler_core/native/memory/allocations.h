/* Allocations, sampled by bytes: which line made each, and which are still alive.
 *
 * hooks.c stands in front of the allocators. Now and then it hands a block to survivors.c, which
 * keeps it until it is freed, and asks origins.c where its thread is. changes.c answers Python.
 *
 * Allocators run without the GIL, and under those of other interpreters. So all of this has a lock
 * of its own, changes no object, and never calls a hooked allocator while it holds that lock. */
#ifndef FRAMESCOPE_ALLOCATIONS_H
#define FRAMESCOPE_ALLOCATIONS_H

#define READS_INTERPRETER
#include "native.h"

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif

#define MAX_MAKERS 16384 /* functions that allocate, or whose callees do */
#define MAX_ORIGINS 65536
#define MAX_SURVIVORS 8192
#define SURVIVOR_BUCKETS (16 * MAX_SURVIVORS) /* most are empty, so most frees need no lock */
#define LEAST_GRAIN 2048
#define LARGE_BLOCK (256 << 10) /* filling one takes far longer than sampling it */

/* origins.c. Rows never move, and row 0 stands for what is unknown. */

typedef struct {
    void *characters;
    Py_ssize_t length;
    int width;
} Name;

typedef struct {
    Name name, file;
    uintptr_t globals; /* only ever compared */
    int owner;         /* -1 until Python has said */
} Maker;

typedef struct {
    int32_t maker, line;
    int32_t outer; /* the origin that counts instead, if this one turns out to be a library's */
} Origin;

typedef struct {
    Maker makers[MAX_MAKERS];
    Origin origins[MAX_ORIGINS];
    int32_t maker_slots[2 * MAX_MAKERS], origin_slots[2 * MAX_ORIGINS]; /* 0 is free */
    int32_t maker_count, origin_count;
    int64_t lost; /* samples that found a table full */
} Origins;

int32_t origin_of_this_thread(Origins *origins);

/* survivors.c */

typedef struct {
    int64_t allocated, alive; /* bytes, since Python last asked */
    int is_listed;
} Change;

typedef struct {
    uintptr_t address; /* 0 if the row is free */
    int64_t weight;    /* the bytes that it stands for */
    int32_t origin;
    uint16_t next;
} Survivor;

typedef struct {
    Origins origins;
    Survivor survivors[MAX_SURVIVORS];
    Change changes[MAX_ORIGINS];
    int32_t changed[MAX_ORIGINS], changed_count;
    uint16_t first_free, rows_used;
    int64_t least_weight; /* it grows when the survivors are thinned */
    int64_t paced_ns;
    int samples_since_paced;
    uint64_t random;
} Heap;

extern Heap *heap;             /* made once, and never freed: a hook may be running at any time */
extern volatile int heap_is_on;
extern volatile int64_t heap_grain; /* the mean number of bytes between samples */
extern volatile uint16_t survivor_buckets[SURVIVOR_BUCKETS];

int heap_start(void);
int heap_lock(void); /* returns 0, without the lock, if sampling is off */
void heap_unlock(void);
void heap_sample(void *block, size_t size, volatile int64_t *bytes_left);
void heap_forget(void *block);
void heap_forget_all(void); /* under the lock */
void heap_pace(void);       /* likewise */

/* Blocks that lie close together get buckets that do, which spares the cache. */
static inline size_t survivor_bucket(uintptr_t address)
{
    return address / 16 % SURVIVOR_BUCKETS;
}

/* hooks.c */
extern Py_tss_t inside_a_hook;
int hook_python_allocators(void);
void unhook_allocators(void);

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif

#endif

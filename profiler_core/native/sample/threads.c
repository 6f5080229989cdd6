/* Keeps up with the main interpreter's threads, and tells what each of them is doing. */
#include "sampler.h"

#define GIL_SEARCH_BYTES 131072
#define MAX_ROUNDS_UNLISTED 50
#define BRIEF_NS 100000 /* more CPU time than a wait for the GIL takes between two rounds */
#define LATE_TIMER_NS 20000000

/* The GIL at one moment. */
typedef struct {
    uintptr_t last_holder;
    int is_locked, waiters;
    int has_switched;    /* since the last round. If not, only `last_holder` can have run Python. */
    int64_t patience_ns; /* a thread that waits for it wakes at least this often */
} GilState;

/* Returns the GIL, known by its values while the caller holds it, or NULL. It is static memory. */
const volatile Gil *find_gil(unsigned long interval_us)
{
    char page[4096 + sizeof(Gil)];
    uintptr_t start = before_the_gil(), caller = (uintptr_t)PyThreadState_Get();
    for (uintptr_t at = start; at < start + GIL_SEARCH_BYTES; at += 4096) {
        if (!copy_memory(page, at, sizeof(page))) break;
        for (size_t offset = 0; offset < 4096; offset += sizeof(void *)) {
            Gil gil;
            memcpy(&gil, page + offset, sizeof(gil));
            if (gil.interval_us == interval_us && gil.last_holder == caller && gil.locked == 1)
                return (const volatile Gil *)(at + offset);
        }
    }
    return NULL;
}

static void forget(Watched *watched)
{
    if (watched->address) thread_close(watched->handle);
    *watched = (Watched){.sample.stack = NO_STACK};
}

static int is_same_thread(const Watched *watched, const ThreadFields *thread)
{
    return watched->serial == thread->serial && watched->sample.thread == thread->native_id;
}

static void note(Threads *threads, uintptr_t address, const ThreadFields *thread, int64_t now_ns)
{
    Watched *end = threads->slots + threads->slots_used, *free_slot = end;
    for (Watched *watched = threads->slots; watched < end; watched++) {
        if (watched->address == address && is_same_thread(watched, thread)) {
            watched->is_listed = 1;
            return;
        }
        if (!watched->address && free_slot == end) free_slot = watched;
    }
    if (free_slot == threads->slots + MAX_THREADS) return;
    if (free_slot == end) threads->slots_used++;
    *free_slot = (Watched){
        .address = address,
        .serial = thread->serial,
        .handle = thread_open(thread->native_id),
        .cpu_ns = UNKNOWN,
        .active_ns = now_ns,
        .is_listed = 1,
        .sample = {.thread = thread->native_id, .stack = NO_STACK},
    };
}

/* Returns whether it got to the end of the interpreter's list, which may change meanwhile. */
static int list(Threads *threads, int64_t now_ns)
{
    for (int slot = 0; slot < threads->slots_used; slot++) threads->slots[slot].is_listed = 0;
    uintptr_t address = threads->newest;
    for (int count = 0; address && count < 4 * MAX_THREADS; count++) {
        ThreadFields thread;
        if (!copy_thread(address, &thread)) return 0;
        if (thread.native_id) note(threads, address, &thread, now_ns);
        address = thread.next;
    }
    for (int slot = 0; slot < threads->slots_used; slot++) {
        if (!threads->slots[slot].is_listed) forget(&threads->slots[slot]);
    }
    return 1;
}

static Watched *watched_at(Threads *threads, uintptr_t address)
{
    for (int slot = 0; address && slot < threads->slots_used; slot++) {
        if (threads->slots[slot].address == address) return &threads->slots[slot];
    }
    return NULL;
}

/* Returns what a thread is doing. Where the system cannot say, its CPU time since the last round does. */
static Sighting sight(const Threads *threads, const Watched *watched, int64_t ran_ns, int64_t elapsed_ns)
{
    Sighting sighting = thread_sighting(watched->handle, threads->gil);
    if (sighting != SEEN_NOTHING || ran_ns == UNKNOWN) return sighting;
    return 2 * ran_ns >= elapsed_ns ? SEEN_BUSY : SEEN_ASLEEP;
}

/* Returns the activity of a thread without the GIL. It may mark it as a suspect instead. */
static uint8_t activity_without_gil(Watched *watched, const GilState *gil, Sighting sighting, int64_t now_ns)
{
    /* On a busy machine, one that has had to give up the GIL needs a CPU even to begin its wait. */
    if (sighting == SEEN_READY && gil->is_locked && watched->native_ns < BRIEF_NS) return ACTIVITY_GIL_WAIT;
    if (sighting == SEEN_BUSY || sighting == SEEN_READY) return ACTIVITY_NATIVE;
    if (sighting == SEEN_AT_GIL) return ACTIVITY_GIL_WAIT;
    if (sighting == SEEN_BLOCKED) return ACTIVITY_BLOCKED;
    int may_have_waiters = gil->waiters == UNKNOWN ? gil->is_locked : gil->waiters > 0;
    int has_woken = now_ns - watched->active_ns < gil->patience_ns;
    watched->is_suspect = !SAYS_WHO_WANTS_GIL && may_have_waiters && has_woken;
    return sighting == SEEN_ASLEEP && !watched->is_suspect ? ACTIVITY_BLOCKED : ACTIVITY_RELEASED;
}

static GilState read_gil(const Threads *threads)
{
    const volatile Gil *gil = threads->gil;
    return (GilState){gil->last_holder, gil->locked > 0, count_gil_waiters(gil),
                      gil->switch_number != threads->switch_number,
                      2000 * (int64_t)gil->interval_us + LATE_TIMER_NS};
}

/* Returns how long the thread has run since the last call, or UNKNOWN. */
static int64_t read_run_time(Watched *watched)
{
    int64_t before_ns = watched->cpu_ns;
    watched->cpu_ns = thread_cpu_ns(watched->handle);
    return before_ns == UNKNOWN || watched->cpu_ns == UNKNOWN ? UNKNOWN : watched->cpu_ns - before_ns;
}

static void look_at(Threads *threads, Walker *walker, Watched *watched, int64_t now_ns, int64_t elapsed_ns)
{
    Sample before = watched->sample, *sample = &watched->sample;
    int64_t ran_ns = read_run_time(watched);
    GilState gil = read_gil(threads);
    int is_last_holder = gil.last_holder == watched->address;
    int holds_gil = is_last_holder && gil.is_locked;
    int was_waiting = before.activity == ACTIVITY_GIL_WAIT;
    int was_asleep = before.activity == ACTIVITY_BLOCKED || (was_waiting && !watched->is_suspect);
    if (was_asleep && !ran_ns && !holds_gil) return; /* all that an idle thread costs */
    watched->is_suspect = 0;

    int needs_walk = is_last_holder || gil.has_switched || before.stack <= UNKNOWN_ROW;
    ThreadFields thread = {0};
    if ((needs_walk || SAYS_WHO_WANTS_GIL) &&
        !(copy_thread(watched->address, &thread) && is_same_thread(watched, &thread))) {
        forget(watched);
        threads->rounds_unlisted = MAX_ROUNDS_UNLISTED;
        return;
    }
    if (needs_walk) sample->stack = walk_stack(walker, watched->address, &thread, &watched->hints);
    if (sample->stack == NO_STACK) return;
    if (ran_ns > 0 || is_last_holder || sample->stack != before.stack) watched->active_ns = now_ns;
    int has_lacked_gil = was_waiting ? !gil.has_switched : before.activity == ACTIVITY_NATIVE;
    watched->native_ns = has_lacked_gil ? watched->native_ns + ran_ns : 0;

    if (holds_gil) { /* native code may sleep with it, as in a swap of buffers */
        int is_calling = walker->stacks.nodes[sample->stack].place.is_calling;
        int is_in_same_call = is_calling && sample->stack == before.stack;
        int seems_stuck = is_in_same_call && ran_ns != UNKNOWN && 2 * ran_ns < elapsed_ns;
        Sighting sighting = seems_stuck ? sight(threads, watched, ran_ns, elapsed_ns) : SEEN_BUSY;
        int is_asleep = sighting == SEEN_ASLEEP || sighting == SEEN_BLOCKED;
        sample->activity = is_asleep ? ACTIVITY_BLOCKED : ACTIVITY_RUNNING;
    } else {
        int says_it_waits = thread.wants_gil && gil.is_locked;
        Sighting sighting = says_it_waits ? SEEN_AT_GIL : sight(threads, watched, ran_ns, elapsed_ns);
        sample->activity = activity_without_gil(watched, &gil, sighting, now_ns);
    }
}

/* Settles who waits for the GIL where only their number is known, and names its holder. */
static void settle_waits(Threads *threads, const GilState *gil, int64_t now_ns)
{
    Watched *end = threads->slots + threads->slots_used, *holder = watched_at(threads, gil->last_holder);
    int suspects = 0, unexplained = 0; /* the latter also where no clock shows who has woken */
    for (Watched *watched = threads->slots; watched < end; watched++) {
        if (watched->is_suspect) suspects++;
        if (watched->sample.activity == ACTIVITY_RELEASED) unexplained++;
    }
    for (Watched *watched = threads->slots; watched < end; watched++) {
        Sample *sample = &watched->sample;
        int is_surely_one = sample->activity == ACTIVITY_RELEASED && unexplained <= gil->waiters;
        if (is_surely_one || (watched->is_suspect && suspects <= gil->waiters)) {
            sample->activity = ACTIVITY_GIL_WAIT;
            watched->active_ns = now_ns;
        }
        int has_rival = sample->activity == ACTIVITY_GIL_WAIT || watched->is_suspect;
        if (!has_rival || !holder) sample->holder = 0;
        else if (holder != watched) sample->holder = holder->sample.thread; /* else it is being handed over */
    }
}

/* Brings each slot's sample up to date. Returns 0, or the system's error if it refuses all reads. */
int threads_look(Threads *threads, Walker *walker, int64_t now_ns, int64_t elapsed_ns)
{
    unsigned long switch_number = threads->gil->switch_number;
    GilState gil = read_gil(threads);
    uintptr_t newest = (uintptr_t)PyInterpreterState_ThreadHead(threads->interpreter);
    if (newest != threads->newest || !watched_at(threads, gil.last_holder) ||
        ++threads->rounds_unlisted > MAX_ROUNDS_UNLISTED) {
        threads->newest = newest;
        threads->rounds_unlisted = list(threads, now_ns) ? 0 : MAX_ROUNDS_UNLISTED;
        Gil copy;
        Range always_there = {(uintptr_t)threads->gil, sizeof(copy), &copy};
        int error = threads->rounds_unlisted ? copy_ranges(&always_there, 1) : 0;
        if (error) return error;
    }
    for (Watched *watched = threads->slots; watched < threads->slots + threads->slots_used; watched++) {
        if (watched->address) look_at(threads, walker, watched, now_ns, elapsed_ns);
        watched->sample.time_ns = now_ns;
        watched->sample.weight_ns = elapsed_ns;
    }
    settle_waits(threads, &gil, now_ns);
    threads->switch_number = switch_number;
    return 0;
}

void threads_clear(Threads *threads)
{
    for (int slot = 0; slot < threads->slots_used; slot++) forget(&threads->slots[slot]);
}

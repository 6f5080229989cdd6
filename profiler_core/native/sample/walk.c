/* Copies the frames of a thread that is running.
 *
 * A small function returns in less time than one copy takes. Trying afresh after each torn copy would
 * favour the slow ones. So the first glance alone decides which frame is innermost, and further
 * tries wait for the thread to be there again. */
#include "sampler.h"

#define MAX_TRIES 6
#define MAX_GLANCES 3
#define PAGE 4096 /* no system has smaller ones */
#define BEYOND_TOP 256 /* of the chunk: a frame may have been pushed while its thread was copied */

typedef struct {
    uintptr_t address;
    size_t size;
    char bytes[PAGE + BEYOND_TOP];
} Window;

typedef struct {
    Window chunk, pages[2];
    int next_page;
    Hints hints; /* the addresses of `hinted` */
    char hinted[MAX_HINTS][FRAME_HEAD_SIZE];
} Copies;

/* Returns whether the address still holds the state of a thread. */
int copy_thread(uintptr_t address, ThreadFields *thread)
{
    PyThreadState copy;
    if (!copy_memory(&copy, address, sizeof(copy))) return 0;
    *thread = thread_fields(&copy, address);
    return thread->is_of_main_interpreter;
}

static const char *frame_in(const Window *window, uintptr_t address)
{
    uintptr_t offset = address - window->address;
    return offset < window->size && window->size - offset >= FRAME_HEAD_SIZE ? window->bytes + offset : NULL;
}

/* Returns a copy of the frame's head, made now if there is none yet, or NULL. */
static const char *frame_at(Copies *copies, uintptr_t address)
{
    const char *found = frame_in(&copies->chunk, address);
    for (int hint = 0; !found && hint < copies->hints.count; hint++) {
        if (copies->hints.addresses[hint] == address) found = copies->hinted[hint];
    }
    for (int page = 0; !found && page < 2; page++) found = frame_in(&copies->pages[page], address);
    if (found) return found;

    /* No more than its own page: on Windows, a read of the next may spoil a stack's guard. */
    Window *page = &copies->pages[copies->next_page ^= 1];
    page->address = address / PAGE * PAGE;
    page->size = Py_MAX(PAGE, address % PAGE + FRAME_HEAD_SIZE);
    if (!copy_memory(page->bytes, page->address, page->size)) page->size = 0;
    return frame_in(page, address);
}

/* Fills in the frames from `address` outwards, and new hints. Returns their count, or -1 if torn. */
static int follow(Copies *copies, uintptr_t address, FrameFields *frames, Hints *hints)
{
    int count = 0, ends_in_generator = 0;
    uintptr_t landmark = 0; /* to notice a loop */
    hints->count = 0;
    for (int steps = 1; address && count < MAX_WALK; steps++) {
        if (address == landmark || address % sizeof(void *) || steps > 4 * MAX_WALK) return -1;
        if (!(steps & (steps - 1))) landmark = address;
        const char *bytes = frame_at(copies, address);
        if (!bytes) return -1;
        RawFrame copy;
        memcpy(&copy, bytes, FRAME_HEAD_SIZE);
        FrameFields frame = frame_fields(&copy);
        int is_apart = frame.is_generator || frame.is_shim || !frame.is_sound;
        if (is_apart && hints->count < MAX_HINTS) hints->addresses[hints->count++] = address;
        if (!frame.is_sound || (!frame.is_shim && !frame.code)) return -1;
        if (!frame.is_shim) frames[count++] = frame;
        ends_in_generator = frame.is_generator;
        address = frame.previous;
    }
    return ends_in_generator && !address ? -1 : count; /* one that has yielded has no caller */
}

/* Finds the running frame's address. Returns whether it could. */
static int glance(const ThreadFields *thread, uintptr_t *innermost)
{
    *innermost = thread->mark;
    if (running_frame_at(thread) == thread->mark_at) return 1;
    uintptr_t before = 0, after = 0; /* that address is on the C stack, and is soon overwritten */
    Range ranges[] = {
        {thread->mark_at, sizeof(before), &before},
        {running_frame_at(thread), sizeof(*innermost), innermost},
        {thread->mark_at, sizeof(after), &after},
    };
    for (int tries = 0; tries < MAX_TRIES && (before != thread->mark || after != thread->mark); tries++) {
        if (copy_ranges(ranges, Py_ARRAY_LENGTH(ranges))) return 0;
    }
    return *innermost || after == thread->mark;
}

/* Copies the newest frames in one go. Returns whether `innermost` was running both before and
 * after, or -1 if something could not be read. */
static int copy_newest(Copies *copies, const ThreadFields *thread, uintptr_t innermost)
{
    Window *chunk = &copies->chunk;
    chunk->address = Py_MAX(thread->chunk, thread->chunk_top - Py_MIN(thread->chunk_top, PAGE));
    uintptr_t end = Py_MIN(thread->chunk_limit, thread->chunk_top + BEYOND_TOP);
    chunk->size = end > chunk->address ? Py_MIN(end - chunk->address, sizeof(chunk->bytes)) : 0;
    copies->pages[0].size = copies->pages[1].size = 0;

    uintptr_t mark = thread->mark, before, after;
    Range ranges[MAX_HINTS + 4];
    int count = 0;
    if (running_frame_at(thread) != thread->mark_at)
        ranges[count++] = (Range){thread->mark_at, sizeof(mark), &mark};
    ranges[count++] = (Range){running_frame_at(thread), sizeof(before), &before};
    if (chunk->size) ranges[count++] = (Range){chunk->address, chunk->size, chunk->bytes};
    for (int hint = 0; hint < copies->hints.count; hint++)
        ranges[count++] = (Range){copies->hints.addresses[hint], FRAME_HEAD_SIZE, copies->hinted[hint]};
    ranges[count++] = (Range){running_frame_at(thread), sizeof(after), &after};
    if (copy_ranges(ranges, count)) return -1;
    return mark == thread->mark && before == innermost && after == innermost;
}

/* Returns the row of the stack that ends in the frame at `innermost`, or UNKNOWN_ROW. */
static int32_t walk_from(Walker *walker, const ThreadFields *thread, uintptr_t innermost, Hints *hints)
{
    Copies copies;
    copies.next_page = 0;
    int best_count = -1, best = 0;
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        copies.hints = *hints;
        int is_steady = copy_newest(&copies, thread, innermost);
        if (is_steady < 0) hints->count = 0;
        if (is_steady < 0 || (!is_steady && best_count >= 0)) continue;

        Place *places = walker->places[!best];
        int frames = follow(&copies, innermost, walker->frames, hints);
        if (frames < 0) continue;
        int count = codes_place(&walker->codes, &walker->stacks, walker->frames, frames, places);
        if (count < 0) continue;
        if (frames == MAX_WALK) places[count++] = (Place){UNKNOWN_ROW, 0, -1, -1, 1};
        best = !best;
        best_count = count;
        if (is_steady) break;
    }
    return best_count < 0 ? UNKNOWN_ROW : stacks_number(&walker->stacks, walker->places[best], best_count);
}

/* Returns the row of a thread's stack, UNKNOWN_ROW or NO_STACK. `thread` is a fresh copy. */
int32_t walk_stack(Walker *walker, uintptr_t address, ThreadFields *thread, Hints *hints)
{
    for (int glances = 0; glances < MAX_GLANCES; glances++) {
        if (glances && !copy_thread(address, thread)) return NO_STACK;
        uintptr_t innermost;
        if (!glance(thread, &innermost)) continue;
        int32_t stack = innermost ? walk_from(walker, thread, innermost, hints) : NO_STACK;
        if (stack != UNKNOWN_ROW || walker->stacks.is_full) return stack;
    }
    return UNKNOWN_ROW;
}

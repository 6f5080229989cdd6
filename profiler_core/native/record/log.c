/* One thread's open scopes and finished spans. */
#include "native.h"

#define FIRST_CAPACITY 16
#define FEW_SPANS 256 /* which are as quickly copied as handed over */
#define PAGE_BYTES 4096

static int is_stacked(const OpenSpan *entry) { return entry->depth >= 0; }

static int grow_open(Log *log)
{
    if (log->open_capacity == MAX_OPEN) return 0;
    int capacity = log->open_capacity ? log->open_capacity * 2 : FIRST_CAPACITY;
    OpenSpan *open = PyMem_Realloc(log->open, (size_t)capacity * sizeof(OpenSpan));
    if (!open) return 0;
    log->open = open;
    log->open_capacity = capacity;
    return 1;
}

/* Returns room for spans, or NULL. It leaves the exception state alone. */
static PyObject *new_buffer(Py_ssize_t capacity)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *buffer = PyBytes_FromStringAndSize(NULL, capacity * (Py_ssize_t)sizeof(Span));
    PyErr_Restore(type, value, traceback);
    return buffer;
}

/* Returns the buffer that it had, if any. */
static PyObject *change_buffer(Log *log, PyObject *buffer)
{
    PyObject *old = log->buffer;
    log->buffer = buffer;
    log->spans = (Span *)(void *)PyBytes_AS_STRING(buffer);
    log->capacity = PyBytes_GET_SIZE(buffer) / (Py_ssize_t)sizeof(Span);
    return old;
}

static int resize_spans(Log *log, Py_ssize_t capacity)
{
    PyObject *buffer = new_buffer(capacity);
    if (!buffer) return 0;
    if (log->count) memcpy(PyBytes_AS_STRING(buffer), log->spans, (size_t)log->count * sizeof(Span));
    Py_XDECREF(change_buffer(log, buffer));
    return 1;
}

/* With NO_SITE the entry only holds a place for its exit. Returns 0 when there is no room. */
int log_open(Log *log, uint64_t token, int32_t site, PyObject *name, int64_t now_ns)
{
    if (log->open_count == log->open_capacity && !grow_open(log)) {
        if (site != NO_SITE) log->dropped++;
        return 0;
    }
    OpenSpan *entry = &log->open[log->open_count++];
    entry->start_ns = now_ns;
    entry->token = token;
    entry->name = Py_XNewRef(name);
    entry->tags = entry->queue = NULL;
    entry->site = site;
    if (site != NO_SITE && log->depth < MAX_DEPTH) {
        entry->depth = log->depth++;
    } else {
        entry->depth = SILENT;
        if (site != NO_SITE) log->dropped++;
    }
    return 1;
}

int log_find(const Log *log, uint64_t token)
{
    int index = log->open_count - 1;
    while (index >= 0 && log->open[index].token != token) index--;
    return index;
}

static void remove_open(Log *log, int index)
{
    OpenSpan *entry = &log->open[index];
    Py_XDECREF(entry->name);
    Py_XDECREF(entry->tags);
    PyObject *queue = entry->queue;
    uint64_t token = entry->token;
    int later = --log->open_count - index;
    if (later) memmove(entry, entry + 1, (size_t)later * sizeof(OpenSpan));

    int top = log->open_count - 1;
    while (top >= 0 && !is_stacked(&log->open[top])) top--;
    log->depth = top < 0 ? 0 : log->open[top].depth + 1;
    if (queue) queue_abandon(queue, token);
    Py_XDECREF(queue);
}

/* `with` blocks follow the program's structure, and the game asked for its begin() scopes. */
int span_rank(const OpenSpan *entry) { return entry->token & AUTOMATIC ? 0 : entry->name ? 1 : 2; }

/* The entry at `index` ends before scopes that began inside it, so one side must leave the
 * stack: the one of lower rank. */
static void untangle(Log *log, int index)
{
    for (int later = index + 1; later < log->open_count; later++) {
        if (is_stacked(&log->open[later]) && span_rank(&log->open[later]) > span_rank(&log->open[index])) {
            log->open[index].depth = DETACHED;
            return;
        }
    }
    for (int later = index + 1; later < log->open_count; later++) {
        if (is_stacked(&log->open[later])) log->open[later].depth = DETACHED;
    }
}

static int claim_lane(Log *log, int64_t start_ns, int64_t end_ns)
{
    for (int lane = 0; lane < MAX_DEPTH; lane++) {
        if (log->lane_end_ns[lane] <= start_ns) {
            log->lane_end_ns[lane] = end_ns;
            return MAX_DEPTH + lane;
        }
    }
    return -1;
}

static void keep_tags(Log *log, PyObject *tags)
{
    /* A decorated function's exception may be on its way through. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *index = PyLong_FromSsize_t(log->count);
    if (index) PyDict_SetItem(log->tags, index, tags);
    Py_XDECREF(index);
    PyErr_Restore(type, value, traceback);
}

static int has_room(Log *log)
{
    if (log->count < log->capacity) return 1;
    return log->count < log->limit &&
           resize_spans(log, Py_MIN(log->limit, Py_MAX(FIRST_CAPACITY, log->capacity * 2)));
}

static void add_span(Log *log, const OpenSpan *entry, int depth, int64_t now_ns)
{
    if (entry->start_ns < log->earliest_ns) log->earliest_ns = entry->start_ns;
    log->spans[log->count++] = (Span){entry->start_ns, now_ns, (uint32_t)entry->site, (uint32_t)depth};
}

static Py_NO_INLINE int close_any(Log *log, int index, int64_t now_ns)
{
    OpenSpan *entry = &log->open[index];
    if (index != log->open_count - 1 && is_stacked(entry)) untangle(log, index);
    if (entry->depth != SILENT) {
        int depth = is_stacked(entry) ? entry->depth : claim_lane(log, entry->start_ns, now_ns);
        if (depth >= 0 && has_room(log)) {
            if (entry->tags) keep_tags(log, entry->tags);
            add_span(log, entry, depth, now_ns);
        } else {
            log->dropped++;
        }
    }
    int is_tangled = entry->depth == DETACHED;
    remove_open(log, index);
    return is_tangled;
}

/* Returns whether the span did not nest, and so went to a lane. */
int log_close(Log *log, int index, int64_t now_ns)
{
    OpenSpan *entry = &log->open[index];
    int is_usual = index == log->open_count - 1 && entry->depth == index &&
                   !entry->name && !entry->tags && !entry->queue && log->count < log->capacity;
    if (!is_usual || (index && entry[-1].depth != index - 1)) return close_any(log, index, now_ns);
    add_span(log, entry, index, now_ns);
    log->depth = log->open_count = index;
    return 0;
}

int log_discard(Log *log, uint64_t token)
{
    int index = log_find(log, token);
    if (index >= 0) remove_open(log, index);
    return index >= 0;
}

PyObject *log_records(const Log *log)
{
    return PyBytes_FromStringAndSize((char *)log->spans, log->count * (Py_ssize_t)sizeof(Span));
}

/* Like log_records(), for a log that is about to be emptied, and whose spans may no longer be read.
 * After a swap a copy goes from cold memory to cold memory, so a nearly full buffer is handed over. */
PyObject *log_give_records(Log *log)
{
    log->peak = Py_MAX(log->count, log->peak - log->peak / 64);
    Py_ssize_t wanted = Py_MIN(log->peak + log->peak / 16, log->limit);
    int is_full = log->count >= log->capacity - log->capacity / 8, is_too_large = log->capacity > wanted + wanted / 16;
    PyObject *fresh = log->count > FEW_SPANS && (is_full || is_too_large) ? new_buffer(wanted) : NULL;
    PyObject *copy = fresh && is_full ? NULL : log_records(log);
    if (!fresh) return copy;
    /* The page faults of fresh memory are our cost, and must not fall into the game's scopes. */
    for (Py_ssize_t at = 0; at < PyBytes_GET_SIZE(fresh); at += PAGE_BYTES) PyBytes_AS_STRING(fresh)[at] = 0;
    PyObject *old = change_buffer(log, fresh);
    if (!is_full) {
        Py_DECREF(old);
        return copy;
    }
    Py_SET_SIZE(old, log->count * (Py_ssize_t)sizeof(Span));
    PyBytes_AS_STRING(old)[Py_SIZE(old)] = 0;
    return old;
}

void log_empty(Log *log)
{
    /* Give back what one enormous frame left behind, a half at a time. */
    if (log->capacity > 65536 && log->count < log->capacity / 4)
        resize_spans(log, log->capacity / 2);
    log->count = log->dropped = log->sifted = 0;
    log->drawing.has_no_timer = 0;
    if (log->drawing.is_counting) log->drawing.tally_before_run = log->drawing.tally;
    log->earliest_ns = INT64_MAX;
    if (PyDict_GET_SIZE(log->tags)) PyDict_Clear(log->tags);
}

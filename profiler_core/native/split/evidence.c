/* Reads a frame for its split. Stretches in analysis/pace/parts.py cuts time the same way. */
#include "split/split.h"
#include "prefetch.h"

#define AHEAD_BYTES 2048

typedef struct {
    int64_t time_ns;
    uint32_t weight_us, stack, track;
    uint16_t holder, activity;
} PackedSample;

/* A span that is no work. */
typedef struct Pause {
    int64_t start_ns, end_ns;
    uint32_t depth, part;
    size_t order;
    struct Pause *around;
} Pause;

typedef struct {
    int64_t start_ns;
    uint32_t part;
} Stretch;

typedef struct {
    PyObject *blocks;
    const char *part_of_site, *samples;
    int64_t start_ns, end_ns;
    Pause *pauses;
    Stretch *stretches; /* of the latest track that was cut */
    size_t pause_count, room, stretch_count, sample_count;
} Cutter;

/* Returns a tuple's field, borrowed. A fault sets an exception and yields None or 0. */
static PyObject *field(PyObject *record, Py_ssize_t fields, int which)
{
    if (PyTuple_Check(record) && PyTuple_GET_SIZE(record) == fields) return PyTuple_GET_ITEM(record, which);
    PyErr_SetString(PyExc_TypeError, "a malformed frame");
    return Py_None;
}

static int64_t number(PyObject *record, Py_ssize_t fields, int which)
{
    PyObject *value = field(record, fields, which);
    return PyErr_Occurred() ? 0 : PyLong_AsLongLong(value);
}

static Py_ssize_t length(PyObject *tuple) { return PyErr_Occurred() ? 0 : PyTuple_Size(tuple); }

static int64_t of_track(PyObject *block, int which)
{
    return number(field(block, FIELDS_OF_BLOCK, OF_BLOCK_TRACK), FIELDS_OF_TRACK, which);
}

static PackedSample sample_at(const Cutter *self, size_t index)
{
    PackedSample sample;
    memcpy(&sample, self->samples + index * sizeof(sample), sizeof(sample));
    return sample;
}

static void add_pause(Cutter *self, int64_t start_ns, int64_t end_ns, uint32_t site, uint32_t depth)
{
    start_ns = Py_MAX(start_ns, self->start_ns);
    end_ns = Py_MIN(end_ns, self->end_ns);
    if (start_ns >= end_ns) return;
    if (self->pause_count == self->room) {
        Pause *more = PyMem_Realloc(self->pauses, (2 * self->room + 12) * sizeof(Pause));
        if (!more) {
            PyErr_NoMemory();
            return;
        }
        self->pauses = more;
        self->room = 2 * self->room + 12;
    }
    size_t order = self->pause_count++;
    self->pauses[order] = (Pause){start_ns, end_ns, depth, (uint32_t)self->part_of_site[site], order, NULL};
}

static void find_pauses(Cutter *self, PyObject *block)
{
    PyObject *records = field(block, FIELDS_OF_BLOCK, OF_BLOCK_RECORDS);
    PyObject *open = field(block, FIELDS_OF_BLOCK, OF_BLOCK_OPEN);
    const char *part_of_site = self->part_of_site;
    char *packed;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(records, &packed, &size) < 0) return;
    for (size_t count = (size_t)size / sizeof(Span); count--; packed += sizeof(Span)) {
        Span span;
        fetch_early((uintptr_t)packed + AHEAD_BYTES);
        memcpy(&span.site, packed + offsetof(Span, site), sizeof(span.site));
        if (span.site >= MAX_SITES || !part_of_site[span.site]) continue;
        memcpy(&span, packed, sizeof(span));
        add_pause(self, span.start_ns, span.end_ns, span.site, span.depth);
    }
    for (Py_ssize_t index = 0; index < length(open); index++) {
        PyObject *span = PyTuple_GET_ITEM(open, index);
        int64_t site = number(span, FIELDS_OF_OPEN, OF_OPEN_SITE);
        if (site >= 0 && site < MAX_SITES && part_of_site[site])
            add_pause(self, number(span, FIELDS_OF_OPEN, OF_OPEN_START_NS), self->end_ns, (uint32_t)site, 0);
    }
}

static int outer_first(const void *one, const void *other)
{
    const Pause *a = one, *b = other;
    if (a->start_ns != b->start_ns) return a->start_ns < b->start_ns ? -1 : 1;
    if (a->depth != b->depth) return a->depth < b->depth ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

/* Fills `stretches` with the time of one thread, cut wherever its part changes. */
static int cut(Cutter *self, int64_t track)
{
    self->pause_count = self->stretch_count = 0;
    for (Py_ssize_t index = 0; index < length(self->blocks); index++) {
        PyObject *block = PyTuple_GET_ITEM(self->blocks, index);
        if (of_track(block, OF_TRACK_NUMBER) == track && !PyErr_Occurred()) find_pauses(self, block);
    }
    if (PyErr_Occurred()) return -1;
    PyMem_Free(self->stretches);
    if (!(self->stretches = PyMem_Malloc((2 * self->pause_count + 1) * sizeof(Stretch))))
        return PyErr_NoMemory(), -1;
    if (self->pause_count) qsort(self->pauses, self->pause_count, sizeof(Pause), outer_first);

    Pause *inside = NULL;
    self->stretches[self->stretch_count++] = (Stretch){self->start_ns, PART_WORK};
    for (size_t index = 0; index <= self->pause_count; index++) {
        Pause *next = index < self->pause_count ? &self->pauses[index] : NULL;
        while (inside && inside->end_ns <= (next ? next->start_ns : self->end_ns)) {
            int64_t ended_ns = inside->end_ns;
            while (inside && inside->end_ns <= ended_ns) inside = inside->around;
            self->stretches[self->stretch_count++] = (Stretch){ended_ns, inside ? inside->part : PART_WORK};
        }
        if (!next) break;
        next->around = inside;
        inside = next;
        self->stretches[self->stretch_count++] = (Stretch){next->start_ns, next->part};
    }
    return 0;
}

static uint32_t part_at(const Cutter *self, int64_t time_ns)
{
    size_t low = 0, high = self->stretch_count;
    time_ns = Py_MIN(Py_MAX(time_ns, self->start_ns), self->end_ns - 1);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (self->stretches[middle].start_ns <= time_ns) low = middle;
        else high = middle;
    }
    return self->stretches[low].part;
}

/* Returns the oldest thread's track, for a frame that no thread has ended. */
static int64_t main_track(const Cutter *self)
{
    int64_t oldest = INT64_MAX;
    for (Py_ssize_t index = 0; index < length(self->blocks); index++) {
        PyObject *block = PyTuple_GET_ITEM(self->blocks, index);
        int64_t track = of_track(block, OF_TRACK_NUMBER);
        if (of_track(block, OF_TRACK_KIND) != TRACK_KIND_GPU) oldest = Py_MIN(oldest, track);
    }
    for (size_t index = 0; index < self->sample_count; index++)
        oldest = Py_MIN(oldest, (int64_t)sample_at(self, index).track);
    return oldest == INT64_MAX ? 0 : oldest;
}

static int weigh(Cutter *self, int64_t track, Evidence *found)
{
    if (cut(self, track) < 0) return -1;
    for (size_t index = 0; index < self->stretch_count; index++) {
        const Stretch *stretch = &self->stretches[index];
        int64_t until_ns = index + 1 < self->stretch_count ? stretch[1].start_ns : self->end_ns;
        found->by_spans_ns[stretch->part] += Py_MAX(0, until_ns - stretch->start_ns);
    }
    Weights *weights = &found->weights;
    for (size_t index = 0; index < self->sample_count; index++) {
        PackedSample sample = sample_at(self, index);
        if (sample.track != track) continue;
        uint32_t part = part_at(self, sample.time_ns);
        double weight_ns = 1e3 * Py_MAX(sample.weight_us, 1);
        weights->all_ns[part] += weight_ns;
        if (sample.activity == ACTIVITY_GIL_WAIT) weights->gil_ns[part] += weight_ns;
        if (sample.activity == ACTIVITY_BLOCKED) weights->blocked_ns[part] += weight_ns;
        if (sample.activity == ACTIVITY_RELEASED) weights->released_ns[part] += weight_ns;
    }
    return 0;
}

/* Adds the part of each sample, one thread at a time. `track` is the one that is already cut. */
static int add_sample_parts(Cutter *self, int64_t track, PyObject *sample_parts)
{
    Py_ssize_t before = PyByteArray_GET_SIZE(sample_parts);
    if (PyByteArray_Resize(sample_parts, before + (Py_ssize_t)self->sample_count) < 0) return -1;
    char *parts = PyByteArray_AS_STRING(sample_parts) + before;
    memset(parts, PARTS, self->sample_count);
    for (size_t first = 0;;) {
        for (size_t index = first; index < self->sample_count; index++) {
            PackedSample sample = sample_at(self, index);
            if (sample.track == track) parts[index] = (char)part_at(self, sample.time_ns);
        }
        while (first < self->sample_count && parts[first] != PARTS) first++;
        if (first == self->sample_count) return 0;
        if (cut(self, track = sample_at(self, first).track) < 0) return -1;
    }
}

/* Returns the frame's packed samples, borrowed, or NULL if it has none. */
static PyObject *samples_of(PyObject *frame)
{
    static PyObject *name;
    PyObject *attachments = field(frame, FIELDS_OF_FRAME, OF_FRAME_ATTACHMENTS);
    if (PyErr_Occurred() || (!name && !(name = PyUnicode_InternFromString("samples")))) return NULL;
    if (PySequence_Contains(attachments, name) <= 0) return NULL;
    PyObject *samples = PyObject_GetItem(attachments, name);
    Py_XDECREF(samples); /* the frame keeps it */
    return samples && PyBytes_AsString(samples) ? samples : NULL;
}

int gather_evidence(PyObject *frame, const char *part_of_site, Evidence *found, PyObject *sample_parts)
{
    Cutter self = {.blocks = field(frame, FIELDS_OF_FRAME, OF_FRAME_BLOCKS), .part_of_site = part_of_site};
    memset(found, 0, sizeof(*found));
    found->start_ns = self.start_ns = number(frame, FIELDS_OF_FRAME, OF_FRAME_START_NS);
    found->end_ns = self.end_ns = number(frame, FIELDS_OF_FRAME, OF_FRAME_END_NS);
    found->cpu_ns = number(frame, FIELDS_OF_FRAME, OF_FRAME_CPU_NS);
    found->is_hitch = PyObject_IsTrue(field(frame, FIELDS_OF_FRAME, OF_FRAME_IS_HITCH));
    PyObject *samples = samples_of(frame);
    if (samples) {
        self.samples = PyBytes_AS_STRING(samples);
        self.sample_count = (size_t)PyBytes_GET_SIZE(samples) / sizeof(PackedSample);
    }
    int64_t track = number(frame, FIELDS_OF_FRAME, OF_FRAME_TRACK);
    if (!track) track = main_track(&self);
    int status = PyErr_Occurred() ? -1 : weigh(&self, track, found);
    if (!status && sample_parts) status = add_sample_parts(&self, track, sample_parts);
    PyMem_Free(self.pauses);
    PyMem_Free(self.stretches);
    return status;
}

/* Sorts spans into rows, and merges a row into boxes. excerpt.py and layout/boxes.py do the same
 * with numpy, whose many small calls are slow when they come only a few times a second. */
#include "native.h"
#include <math.h>

#define ROWS 65536

static Span span_at(PyObject *records, size_t index)
{
    Span span;
    memcpy(&span, PyBytes_AS_STRING(records) + index * sizeof(Span), sizeof(Span));
    span.depth %= ROWS;
    return span;
}

static size_t span_count(PyObject *records) { return (size_t)PyBytes_GET_SIZE(records) / sizeof(Span); }

/* Turns each row's count into its first place. Returns (depth, start, stop) of those with any. */
static PyObject *place_rows(Py_ssize_t *places, size_t rows)
{
    PyObject *found = PyList_New(0);
    Py_ssize_t start = 0;
    for (size_t depth = 0; found && depth < rows; depth++) {
        Py_ssize_t stop = start + places[depth];
        PyObject *row = stop > start ? Py_BuildValue("nnn", (Py_ssize_t)depth, start, stop) : NULL;
        if (stop > start && (!row || PyList_Append(found, row) < 0)) Py_CLEAR(found);
        Py_XDECREF(row);
        places[depth] = start;
        start = stop;
    }
    return found;
}

static PyObject *sort_into(PyObject *parts, size_t count, int64_t *columns, uint32_t *sites)
{
    size_t rows = 0;
    Py_ssize_t *places = PyMem_Malloc(ROWS * sizeof(Py_ssize_t)); /* only touched as needed */
    if (!places) return PyErr_NoMemory();
    for (Py_ssize_t part = 0; part < PyTuple_GET_SIZE(parts); part++) {
        PyObject *records = PyTuple_GET_ITEM(parts, part);
        for (size_t index = 0, stop = span_count(records); index < stop; index++) {
            uint32_t depth = span_at(records, index).depth;
            while (rows <= depth) places[rows++] = 0;
            places[depth]++;
        }
    }
    PyObject *found = place_rows(places, rows);
    int64_t origin = 0;
    for (Py_ssize_t part = 0; found && part < PyTuple_GET_SIZE(parts); part++) {
        PyObject *records = PyTuple_GET_ITEM(parts, part);
        for (size_t index = 0, stop = span_count(records); index < stop; index++) {
            Span span = span_at(records, index);
            size_t place = (size_t)places[span.depth]++;
            columns[place] = span.start_ns;
            columns[count + place] = span.end_ns;
            columns[2 * count + place] = origin++;
            sites[place] = span.site;
        }
    }
    PyMem_Free(places);
    return found;
}

/* Fills `columns` with all starts, then ends, then origins, and `sites`, each in order of depth. */
PyObject *sort_rows(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *parts, *found = NULL;
    Py_buffer columns, sites;
    if (!PyArg_ParseTuple(args, "O!w*w*:sort_rows", &PyTuple_Type, &parts, &columns, &sites)) return NULL;
    size_t count = 0;
    int is_sound = 1;
    for (Py_ssize_t part = 0; is_sound && part < PyTuple_GET_SIZE(parts); part++) {
        is_sound = PyBytes_Check(PyTuple_GET_ITEM(parts, part));
        if (is_sound) count += span_count(PyTuple_GET_ITEM(parts, part));
    }
    if (is_sound && (size_t)columns.len == 24 * count && (size_t)sites.len == 4 * count)
        found = sort_into(parts, count, columns.buf, sites.buf);
    else PyErr_SetString(PyExc_ValueError, "the records and their columns do not match");
    PyBuffer_Release(&columns);
    PyBuffer_Release(&sites);
    return found;
}

typedef struct {
    const int64_t *starts_ns, *ends_ns;
    long long start_ns, width_ns, bucket_ns, first_edge, edges;
    double left_px, width_px;
    int64_t *firsts; /* of the boxes so far */
    Py_ssize_t boxes, group; /* the latest group of spans begins at `group` */
} Merger;

/* Returns where `value` would go among those from `low` up to `high`, before its equals. */
static Py_ssize_t search(const int64_t *values, Py_ssize_t low, Py_ssize_t high, int64_t value)
{
    while (low < high) {
        Py_ssize_t middle = low + (high - low) / 2;
        if (values[middle] < value) low = middle + 1;
        else high = middle;
    }
    return low;
}

static int is_brief(const Merger *self, int64_t from_ns, int64_t until_ns)
{
    return (int64_t)((uint64_t)until_ns - (uint64_t)from_ns) < self->bucket_ns;
}

/* Ends the latest group before `next`. It joins the box before it, or begins one. */
static void cut(Merger *self, Py_ssize_t next)
{
    const int64_t *starts = self->starts_ns, *ends = self->ends_ns;
    Py_ssize_t first = self->group;
    if (next <= first) return;
    if (!self->boxes || !is_brief(self, starts[next - 1], ends[next - 1]) ||
        !is_brief(self, starts[first - 1], ends[first - 1]) ||
        !is_brief(self, ends[first - 1], starts[first]))
        self->firsts[self->boxes++] = first;
    self->group = next;
}

static double x_px(const Merger *self, int64_t time_ns)
{
    int64_t offset_ns = (int64_t)((uint64_t)time_ns - (uint64_t)self->start_ns);
    offset_ns = Py_MIN(Py_MAX(offset_ns, 0), self->width_ns);
    return floor(self->left_px + (double)offset_ns / ((double)self->width_ns / self->width_px));
}

static PyObject *merge(Merger *self, Py_ssize_t count)
{
    Py_ssize_t begin = self->group = search(self->ends_ns, 0, count, self->start_ns);
    Py_ssize_t stop = search(self->starts_ns, 0, count, self->start_ns + self->width_ns + 1);
    if (!(self->firsts = PyMem_Malloc((size_t)(2 * self->edges + 2) * sizeof(int64_t))))
        return PyErr_NoMemory();
    if (stop - begin <= self->edges) {
        for (Py_ssize_t next = begin; next < stop; next++) cut(self, next);
    } else { /* of the spans that start in one bucket, only the last can be wide */
        for (long long edge = 0; edge < self->edges; edge++) {
            int64_t edge_ns = (self->first_edge + edge) * self->bucket_ns;
            Py_ssize_t bound = Py_MAX(search(self->starts_ns, self->group, stop, edge_ns), begin + 1);
            cut(self, bound - 1);
            cut(self, Py_MIN(bound, stop - 1));
        }
    }
    cut(self, stop);

    Py_ssize_t boxes = self->boxes;
    PyObject *packed = PyBytes_FromStringAndSize(NULL, 32 * boxes);
    double *sides_px = packed ? (double *)PyBytes_AS_STRING(packed) : NULL;
    for (Py_ssize_t box = 0; sides_px && box < boxes; box++) {
        int64_t *spans = (int64_t *)(sides_px + 2 * boxes);
        int64_t first = spans[box] = self->firsts[box];
        int64_t last = spans[boxes + box] = (box + 1 < boxes ? self->firsts[box + 1] : stop) - 1;
        sides_px[box] = fmin(x_px(self, self->starts_ns[first]), self->left_px + self->width_px - 1);
        sides_px[boxes + box] = fmax(x_px(self, self->ends_ns[last]), sides_px[box] + 1);
    }
    PyMem_Free(self->firsts);
    return packed;
}

/* Returns the four columns of Boxes, one after another. */
PyObject *merge_boxes(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer starts, ends;
    Merger self = {0};
    if (!PyArg_ParseTuple(args, "y*y*(LLdd)(LLL):merge_boxes", &starts, &ends, &self.start_ns,
                          &self.width_ns, &self.left_px, &self.width_px, &self.bucket_ns,
                          &self.first_edge, &self.edges))
        return NULL;
    self.starts_ns = starts.buf;
    self.ends_ns = ends.buf;
    int is_sound = starts.len == ends.len && self.edges > 0 && self.edges < 1 << 24;
    PyObject *packed = is_sound ? merge(&self, starts.len / 8)
                                : PyErr_Format(PyExc_ValueError, "a malformed row or axis");
    PyBuffer_Release(&starts);
    PyBuffer_Release(&ends);
    return packed;
}

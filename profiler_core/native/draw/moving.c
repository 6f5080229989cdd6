/* Writes what moves ten times a second over quads that are already in a draw list: the history's
 * bars, and the glyphs of figures. widgets/history.py paints the same bars with numpy. */
#include "draw/vertex.h"
#include "split/split.h"
#include <math.h>

#define GLYPHS 128

typedef struct {
    float left, top, right, bottom;
} Corners;

typedef struct {
    Corners place, source;
    float advance;
} Glyph;

/* Room for quads. Those that do not fit are counted. */
typedef struct {
    Vertex *vertices;
    Py_ssize_t room, count;
    Corners white; /* in the atlas */
} Quads;

static void set_quad(Vertex *vertex, Corners at, Corners source, uint32_t colour)
{
    vertex[0] = (Vertex){at.left, at.top, source.left, source.top, colour};
    vertex[1] = (Vertex){at.right, at.top, source.right, source.top, colour};
    vertex[2] = (Vertex){at.right, at.bottom, source.right, source.bottom, colour};
    vertex[3] = (Vertex){at.left, at.bottom, source.left, source.bottom, colour};
}

static Vertex *add_quad(Quads *quads, Corners at, Corners source, uint32_t colour)
{
    Vertex *vertex = quads->count < quads->room ? quads->vertices + 4 * quads->count : NULL;
    if (vertex) set_quad(vertex, at, source, colour);
    quads->count++;
    return vertex;
}

static Vertex *add_box(Quads *quads, double left, double top, double right, double bottom, uint32_t colour)
{
    return add_quad(quads, (Corners){(float)left, (float)top, (float)right, (float)bottom}, quads->white, colour);
}

/* Empties the quads that are left of the `used` before, and returns how many were wanted now. */
static PyObject *finish(Quads *quads, Py_ssize_t used)
{
    for (Py_ssize_t index = quads->count; index < Py_MIN(used, quads->room); index++)
        set_quad(quads->vertices + 4 * index, (Corners){0, 0, 0, 0}, quads->white, 0);
    return PyLong_FromSsize_t(quads->count);
}

/* Reads (address, room, u, v). */
static int read_quads(PyObject *given, void *address)
{
    Quads *quads = address;
    unsigned long long vertices;
    float u, v;
    if (!PyArg_Parse(given, "(Knff)", &vertices, &quads->room, &u, &v)) return 0;
    quads->vertices = (Vertex *)(uintptr_t)vertices;
    quads->count = 0;
    quads->white = (Corners){u, v, u, v};
    return 1;
}

PyObject *write_box(PyObject *Py_UNUSED(module), PyObject *args)
{
    Quads quads;
    Py_ssize_t used;
    Corners at;
    unsigned int colour;
    if (!PyArg_ParseTuple(args, "O&n(fff)fI:write_box", read_quads, &quads, &used, &at.left, &at.top,
                          &at.bottom, &at.right, &colour))
        return NULL;
    add_quad(&quads, at, quads.white, colour);
    return finish(&quads, used);
}

/* Each character takes a quad, so the result is the text's length. */
PyObject *write_figure(PyObject *Py_UNUSED(module), PyObject *args)
{
    Quads quads;
    Py_ssize_t used, size;
    const char *table, *text;
    double x, y;
    int ends_at_x;
    unsigned int colour;
    if (!PyArg_ParseTuple(args, "O&n(y#ddp)sI:write_figure", read_quads, &quads, &used, &table, &size, &x,
                          &y, &ends_at_x, &text, &colour))
        return NULL;
    if (size != GLYPHS * sizeof(Glyph)) return PyErr_Format(PyExc_ValueError, "expected %d glyphs", GLYPHS);
    const Glyph *glyphs = (const Glyph *)table;
    float width = 0;
    for (const char *each = text; ends_at_x && *each; each++) width += glyphs[*each & (GLYPHS - 1)].advance;
    float left = (float)rint(x - ceil(width)), top = (float)y;
    for (; *text; text++) {
        const Glyph *glyph = &glyphs[*text & (GLYPHS - 1)];
        Corners at = glyph->place;
        at = (Corners){left + at.left, top + at.top, left + at.right, top + at.bottom};
        add_quad(&quads, at, glyph->source, colour);
        left += glyph->advance;
    }
    return finish(&quads, used);
}

/* As widgets/history.py packs it. */
typedef struct {
    double left, top, right, bottom, knee_ns, top_ns, even_share, gpu_px, dot_px, most_frames;
    uint32_t parts[PARTS], colours[PARTS], gpu_colour, hitch_colour;
} Plot;

/* The frames that share a pixel. */
typedef struct {
    double left, right, bar_right;
    Py_ssize_t longest, stop;
    int64_t gpu_ns; /* the most, or -1 */
    int has_hitch;
} Column;

typedef struct {
    Plot plot;
    const FrameSummary *frames;
    const Split *splits;
    Py_ssize_t count;
    double slot_px, first_px, log_of_top;
} History;

static double height_px(const History *self, int64_t time_ns)
{
    const Plot *plot = &self->plot;
    double ratio = (double)time_ns / plot->knee_ns, share = plot->even_share * ratio;
    if (ratio > 1) share = plot->even_share + (1 - plot->even_share) * fmin(log(ratio) / self->log_of_top, 1);
    return rint(share * (plot->bottom - plot->top));
}

static double left_px(const History *self, Py_ssize_t position)
{
    if (position == self->count) return self->plot.right;
    return floor(self->first_px + (double)position * self->slot_px + 1e-6);
}

static Column column_from(const History *self, Py_ssize_t first)
{
    Column column = {.left = left_px(self, first), .longest = first, .stop = first, .gpu_ns = -1};
    int64_t longest_us = INT64_MIN;
    do {
        const FrameSummary *frame = &self->frames[column.stop];
        int64_t duration_us = (frame->end_ns - frame->start_ns) / 1000;
        if (duration_us >= longest_us) longest_us = duration_us, column.longest = column.stop;
        if (frame->gpu_status == GPU_STATUS_READY) column.gpu_ns = Py_MAX(column.gpu_ns, frame->gpu_busy_ns);
        column.has_hitch |= frame->is_hitch != 0;
        column.right = left_px(self, ++column.stop);
    } while (column.stop < self->count && column.right == column.left);
    column.bar_right = column.right - column.left >= 4 ? column.right - 1 : column.right;
    return column;
}

/* Fills in the top of each part, from the bottom up. */
static void stack(const History *self, Py_ssize_t position, double *tops)
{
    int64_t sum_ns = 0;
    double top = self->plot.bottom - 1;
    for (int level = 0; level < PARTS; level++) {
        int64_t part_ns = self->splits[position].part_ns[self->plot.parts[level] % PARTS];
        double reached = part_ns ? self->plot.bottom - height_px(self, sum_ns += part_ns) : top;
        tops[level] = top = Py_MIN(top, reached);
    }
}

/* The latest box of one colour. */
typedef struct {
    Corners at;
    Vertex *vertices; /* NULL if there was no room for it */
} LastBox;

/* A box that is like its neighbour only widens that. */
static void add_or_widen(Quads *quads, LastBox *last, Corners at, uint32_t colour)
{
    if (last->at.right != at.left || last->at.top != at.top || last->at.bottom != at.bottom)
        last->vertices = add_quad(quads, at, quads->white, colour);
    else if (last->vertices) last->vertices[1].x = last->vertices[2].x = at.right;
    last->at = at;
}

static void add_stacks(const History *self, Quads *quads, int *has_gpu, int *has_hitch)
{
    LastBox lasts[PARTS];
    memset(lasts, 0, sizeof(lasts));
    for (Py_ssize_t first = 0; first < self->count;) {
        Column column = column_from(self, first);
        double tops[PARTS], bottom = self->plot.bottom;
        stack(self, column.longest, tops);
        for (int level = 0; level < PARTS; bottom = tops[level++]) {
            Corners at = {(float)column.left, (float)tops[level], (float)column.bar_right, (float)bottom};
            if (tops[level] < bottom) add_or_widen(quads, &lasts[level], at, self->plot.colours[level]);
        }
        *has_gpu |= column.gpu_ns >= 0;
        *has_hitch |= column.has_hitch;
        first = column.stop;
    }
}

static void add_gpu_line(const History *self, Quads *quads)
{
    LastBox last = {{0, 0, 0, 0}, NULL};
    for (Py_ssize_t first = 0; first < self->count;) {
        Column column = column_from(self, first);
        double y = self->plot.bottom - fmax(height_px(self, column.gpu_ns), self->plot.gpu_px);
        Corners at = {(float)column.left, (float)y, (float)column.right, (float)(y + self->plot.gpu_px)};
        if (column.gpu_ns >= 0) add_or_widen(quads, &last, at, self->plot.gpu_colour);
        first = column.stop;
    }
}

static void add_hitch_dots(const History *self, Quads *quads)
{
    for (Py_ssize_t first = 0; first < self->count;) {
        Column column = column_from(self, first);
        first = column.stop;
        if (!column.has_hitch) continue;
        double tops[PARTS], size = self->plot.dot_px, x = floor((column.left + column.bar_right) / 2);
        stack(self, column.longest, tops);
        double y = fmax(tops[PARTS - 1] - size, self->plot.top);
        add_box(quads, x - size, y - size, x + size, y + size, self->plot.hitch_colour);
    }
}

PyObject *write_history(PyObject *Py_UNUSED(module), PyObject *args)
{
    Quads quads;
    Py_ssize_t used;
    PyObject *packed, *summaries, *rows;
    if (!PyArg_ParseTuple(args, "O&nSSS:write_history", read_quads, &quads, &used, &packed, &summaries, &rows))
        return NULL;
    History self;
    Py_ssize_t all = PyBytes_GET_SIZE(summaries) / (Py_ssize_t)sizeof(FrameSummary);
    if (PyBytes_GET_SIZE(packed) != sizeof(Plot) || PyBytes_GET_SIZE(rows) != all * (Py_ssize_t)sizeof(Split))
        return PyErr_Format(PyExc_ValueError, "expected a plot, and a split for each frame");
    const Plot *plot = memcpy(&self.plot, PyBytes_AS_STRING(packed), sizeof(Plot));
    self.count = plot->most_frames >= 1 && plot->most_frames < (double)all ? (Py_ssize_t)plot->most_frames : all;
    if (!self.count) return finish(&quads, used);
    self.frames = (const FrameSummary *)PyBytes_AS_STRING(summaries) + (all - self.count);
    self.splits = (const Split *)PyBytes_AS_STRING(rows) + (all - self.count);
    self.slot_px = (plot->right - plot->left) / (double)self.count;
    self.first_px = plot->right - (double)self.count * self.slot_px;
    self.log_of_top = log(plot->top_ns / plot->knee_ns);

    int has_gpu = 0, has_hitch = 0;
    add_stacks(&self, &quads, &has_gpu, &has_hitch);
    if (has_gpu && plot->gpu_px) add_gpu_line(&self, &quads);
    if (has_hitch) add_hitch_dots(&self, &quads);
    return finish(&quads, used);
}

/* The overlay's picture in memory. It is laid over a window's surface for each present, and taken
 * off again. SDL 2 has no blit for colours that are multiplied by alpha, and its plain one is slow.
 *
 * The time goes to memory, and not to arithmetic. So the picture is read only where a block of it
 * has several colours, and each line of memory is asked for ahead of its use. */
#include "draw/pixels.h"
#include "prefetch.h"

#define BLOCK 16        /* pixels in a row: a line of the cache */
#define AHEAD 32        /* blocks */
#define MIXED 0x00FFFFFF /* no pixel has this colour, which exceeds its alpha */
#define MAX_SIDE 32768
#define XRGB8888 0x16161804
#define ARGB8888 0x16362004

/* The first fields of an SDL_Surface. */
typedef struct {
    uint32_t flags;
    const uint32_t *format;
    int width, height, pitch;
    char *pixels;
} Surface;

typedef struct {
    PyObject_HEAD
    Surface *(*surface_of)(void *window);
    void *window;
    int width, height, blocks_in_row;
    uint32_t *picture, *kept; /* in whole blocks. The latter has the game's pixels */
    uint32_t *colours;        /* of each block, or MIXED */
    Box shown, touched;
    const char *covered; /* the pixels that it lies on, or NULL */
} Cover;

static int is_empty(Box box) { return box.left >= box.right || box.top >= box.bottom; }

static Surface *fitting_surface(const Cover *self)
{
    Surface *surface = self->picture ? self->surface_of(self->window) : NULL;
    int fits = surface && surface->pixels && surface->width == self->width && surface->height == self->height;
    return fits && (*surface->format == XRGB8888 || *surface->format == ARGB8888) ? surface : NULL;
}

static void put_block(uint32_t *window, uint32_t *kept, const uint32_t *picture, uint32_t colour)
{
    if (colour == MIXED) {
        for (int x = 0; x < BLOCK; x += 4) {
            Four under = load_four(window + x);
            store_four(kept + x, under);
            store_four(window + x, blended_four(load_four(picture + x), under));
        }
    } else if (colour >> 24 == 0xFF) {
        memcpy(kept, window, BLOCK * sizeof(uint32_t));
        fill_row(window, colour, BLOCK);
    } else {
        Four over = four_of(colour);
        for (int x = 0; x < BLOCK; x += 4) {
            Four under = load_four(window + x);
            store_four(kept + x, under);
            store_four(window + x, blended_four(over, under));
        }
    }
}

/* Puts a row on, or takes it off. Blocks that are all transparent are left alone. */
static void pass_row(const Cover *self, uint32_t *window, int y, int is_putting)
{
    size_t first_block = (size_t)y * (size_t)self->blocks_in_row;
    const uint32_t *colours = self->colours + first_block, *picture = self->picture + first_block * BLOCK;
    uint32_t *kept = self->kept + first_block * BLOCK;
    int whole = self->width / BLOCK, stop = (self->shown.right + BLOCK - 1) / BLOCK;
    for (int block = self->shown.left / BLOCK; block < Py_MIN(whole, stop); block++) {
        int x = block * BLOCK;
        if (colours[block + AHEAD]) {
            uintptr_t ahead = (uintptr_t)(x + AHEAD * BLOCK) * sizeof(uint32_t);
            fetch_early((uintptr_t)window + ahead);
            fetch_early((uintptr_t)kept + ahead);
            if (is_putting && colours[block + AHEAD] == MIXED) fetch_early((uintptr_t)picture + ahead);
        }
        if (!colours[block]) continue;
        if (is_putting) put_block(window + x, kept + x, picture + x, colours[block]);
        else memcpy(window + x, kept + x, BLOCK * sizeof(uint32_t));
    }
    for (int x = whole * BLOCK; stop > whole && x < self->width; x++)
        window[x] = is_putting ? blended(picture[x], kept[x] = window[x]) : kept[x];
}

static void pass(const Cover *self, const Surface *surface, int is_putting)
{
    for (int y = self->shown.top; y < self->shown.bottom; y++)
        pass_row(self, (uint32_t *)(surface->pixels + (ptrdiff_t)y * surface->pitch), y, is_putting);
}

/* Returns whether it was on. A surface that has since been replaced is left as it is. */
static int take_off(Cover *self)
{
    const char *covered = self->covered;
    Surface *surface = covered ? fitting_surface(self) : NULL;
    if (surface && surface->pixels == covered) pass(self, surface, 0);
    self->covered = NULL;
    return covered != NULL;
}

static PyObject *Cover_take_off(Cover *self, PyObject *Py_UNUSED(ignored)) { return PyBool_FromLong(take_off(self)); }

static PyObject *Cover_put(Cover *self, PyObject *Py_UNUSED(ignored))
{
    take_off(self);
    Surface *surface = fitting_surface(self);
    if (!surface) Py_RETURN_FALSE;
    if (is_empty(self->shown)) Py_RETURN_TRUE;
    pass(self, surface, 1);
    self->covered = surface->pixels;
    Box now = self->shown, before = is_empty(self->touched) ? now : self->touched;
    self->touched = (Box){Py_MIN(now.left, before.left), Py_MIN(now.top, before.top),
                          Py_MAX(now.right, before.right), Py_MAX(now.bottom, before.bottom)};
    Py_RETURN_TRUE;
}

static PyObject *Cover_take_touched(Cover *self, PyObject *Py_UNUSED(ignored))
{
    Box box = self->touched;
    self->touched = self->covered ? self->shown : (Box){0, 0, 0, 0};
    if (is_empty(box)) Py_RETURN_NONE;
    return Py_BuildValue("iiii", box.left, box.top, box.right - box.left, box.bottom - box.top);
}

/* Reads a left, a top, a width and a height, and cuts them to the picture. What follows will change
 * that, so it must not be on the window. */
static int read_box(Cover *self, PyObject *given, Box *box)
{
    int left, top, width, height;
    if (!PyArg_Parse(given, "(iiii)", &left, &top, &width, &height)) return 0;
    take_off(self);
    *box = (Box){Py_MAX(left, 0), Py_MAX(top, 0), (int)Py_MIN((int64_t)left + width, self->width),
                 (int)Py_MIN((int64_t)top + height, self->height)};
    if (is_empty(*box)) *box = (Box){0, 0, 0, 0};
    return 1;
}

static PyObject *Cover_clear(Cover *self, PyObject *given)
{
    Box box;
    if (!read_box(self, given, &box)) return NULL;
    for (size_t y = (size_t)box.top; y < (size_t)box.bottom; y++) {
        uint32_t *row = self->picture + y * (size_t)self->blocks_in_row * BLOCK;
        memset(row + box.left, 0, (size_t)(box.right - box.left) * sizeof(uint32_t));
    }
    Py_RETURN_NONE;
}

static PyObject *Cover_review(Cover *self, PyObject *given)
{
    Box box;
    if (!read_box(self, given, &box)) return NULL;
    for (size_t y = (size_t)box.top; y < (size_t)box.bottom; y++) {
        for (int x = box.left / BLOCK * BLOCK; x < box.right; x += BLOCK) {
            size_t block = y * (size_t)self->blocks_in_row + (size_t)x / BLOCK;
            const uint32_t *pixels = self->picture + block * BLOCK;
            uint32_t differences = 0;
            for (int index = 0; index < BLOCK; index++) differences |= pixels[index] ^ pixels[0];
            self->colours[block] = differences ? MIXED : pixels[0];
        }
    }
    Py_RETURN_NONE;
}

static PyObject *Cover_show(Cover *self, PyObject *given)
{
    return read_box(self, given, &self->shown) ? Py_NewRef(Py_None) : NULL;
}

static void free_picture(Cover *self)
{
    PyMem_RawFree(self->colours);
    self->colours = self->picture = self->kept = NULL;
    self->width = self->height = 0;
    self->shown = (Box){0, 0, 0, 0}; /* `touched` stays: the screen still shows that */
}

static PyObject *Cover_resize(Cover *self, PyObject *args)
{
    int width, height;
    if (!PyArg_ParseTuple(args, "ii:resize", &width, &height)) return NULL;
    take_off(self);
    free_picture(self);
    if (width > MAX_SIDE || height > MAX_SIDE) return PyErr_Format(PyExc_ValueError, "too large a window");
    if (width <= 0 || height <= 0) return Py_BuildValue("ii", 0, 0);
    self->blocks_in_row = (width + BLOCK - 1) / BLOCK;
    size_t blocks = (size_t)self->blocks_in_row * (size_t)height, line = BLOCK * sizeof(uint32_t);
    if (!(self->colours = PyMem_RawCalloc(blocks + AHEAD + BLOCK + 2 * blocks * BLOCK, sizeof(uint32_t))))
        return PyErr_NoMemory();
    self->picture = (uint32_t *)(((uintptr_t)(self->colours + blocks + AHEAD) + line - 1) / line * line);
    self->kept = self->picture + blocks * BLOCK;
    self->width = width;
    self->height = height;
    return Py_BuildValue("Nn", PyLong_FromVoidPtr(self->picture), (Py_ssize_t)line * self->blocks_in_row);
}

static PyObject *Cover_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    unsigned long long surface_of, window;
    if (!PyArg_ParseTuple(args, "KK:Cover", &surface_of, &window)) return NULL;
    Cover *self = (Cover *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->surface_of = (Surface * (*)(void *))(uintptr_t)surface_of;
    self->window = (void *)(uintptr_t)window;
    return (PyObject *)self;
}

static void Cover_dealloc(Cover *self)
{
    free_picture(self);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef Cover_methods[] = {
    {"resize", METHOD(Cover_resize), METH_VARARGS, "Begin an empty picture. Returns its address and pitch."},
    {"clear", METHOD(Cover_clear), METH_O, "Make a box of the picture transparent."},
    {"review", METHOD(Cover_review), METH_O, "Take note of what has been drawn in a box."},
    {"show", METHOD(Cover_show), METH_O, "Say which box holds all that is drawn."},
    {"put", METHOD(Cover_put), METH_NOARGS, "Cover the window, or return False if its surface does not fit."},
    {"take_off", METHOD(Cover_take_off), METH_NOARGS, "Put back the game's pixels, if they are covered."},
    {"take_touched", METHOD(Cover_take_touched), METH_NOARGS, "Return a box around all put since the last call."},
    {NULL, NULL, 0, NULL},
};

PyTypeObject CoverType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "framescope.core._native.Cover",
    .tp_basicsize = sizeof(Cover),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = Cover_new,
    .tp_dealloc = (destructor)Cover_dealloc,
    .tp_methods = Cover_methods,
};

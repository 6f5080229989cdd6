/* Draws Dear ImGui's triangles into memory, where no GPU does. Nearly all of them are halves of
 * upright rectangles, which SDL's software renderer draws several times more slowly.
 *
 * The atlas and the vertices have bytes in the order RGBA. The picture has 32-bit pixels with alpha
 * on top and blue at the bottom, and colours that are multiplied by alpha. */
#include "draw/pixels.h"
#include "draw/vertex.h"
#include <math.h>

typedef struct {
    char *pixels;
    Py_ssize_t pitch;
    Box clip;
    const uint32_t *atlas;
    int atlas_width, atlas_height;
} Raster;

static uint32_t *row_at(const Raster *self, int y) { return (uint32_t *)(self->pixels + y * self->pitch); }

/* Returns the first pixel from `low` to `high` whose middle is at `edge` or beyond. */
static int first_pixel(float edge, int low, int high)
{
    edge -= 0.5f;
    if (!(edge > (float)low)) return low;
    if (edge >= (float)high) return high;
    int whole = (int)edge;
    return (float)whole < edge ? whole + 1 : whole;
}

static uint32_t multiplied(uint32_t rgba)
{
    uint32_t opaque = 0xFF000000 | (rgba & 0xFF) << 16 | (rgba & 0xFF00) | (rgba >> 16 & 0xFF);
    return scaled(opaque, weight_of(rgba >> 24));
}

static uint32_t tinted(uint32_t texel, uint32_t colour)
{
    if (texel == 0xFFFFFFFF) return colour;
    uint32_t product = 0;
    for (int shift = 0; shift < 32; shift += 8)
        product |= ((texel >> shift & 0xFF) * weight_of(colour >> shift & 0xFF) >> 8) << shift;
    return product;
}

static uint32_t mixed(uint32_t one, uint32_t other, uint32_t weight)
{
    return one == other ? one : scaled(one, 256 - weight) + scaled(other, weight);
}

/* Returns a place along one side of the atlas, in 256ths of a texel from the first one's middle. */
static int32_t atlas_place(float share, int side)
{
    float place = (share * (float)side - 0.5f) * 256 + 0.5f, last = (float)(side - 1) * 256;
    return (int32_t)(place > 0 ? Py_MIN(place, last) : 0);
}

static uint32_t texel_in_row(const uint32_t *row, int32_t u)
{
    return u & 0xFF ? mixed(row[u >> 8], row[(u >> 8) + 1], (uint32_t)u & 0xFF) : row[u >> 8];
}

static uint32_t texel_at(const Raster *self, int32_t u, int32_t v)
{
    const uint32_t *row = self->atlas + (size_t)(v >> 8) * (size_t)self->atlas_width;
    uint32_t texel = texel_in_row(row, u);
    return v & 0xFF ? mixed(texel, texel_in_row(row + self->atlas_width, u), (uint32_t)v & 0xFF) : texel;
}

static uint32_t flat_colour(const Raster *self, const Vertex *vertex)
{
    int32_t u = atlas_place(vertex->u, self->atlas_width), v = atlas_place(vertex->v, self->atlas_height);
    return multiplied(tinted(texel_at(self, u, v), vertex->colour));
}

static void fill(const Raster *self, Box box, uint32_t colour)
{
    size_t width = (size_t)(box.right - box.left);
    if (colour >> 24 != 0xFF) {
        for (int y = box.top; y < box.bottom; y++) tint_row(row_at(self, y) + box.left, colour, width);
    } else if (width > 2) {
        for (int y = box.top; y < box.bottom; y++) fill_row(row_at(self, y) + box.left, colour, width);
    } else { /* as most of the history's bars are */
        for (int y = box.top; y < box.bottom; y++) row_at(self, y)[box.left] = row_at(self, y)[box.right - 1] = colour;
    }
}

#define MAX_RUN 64

static void draw_textured(const Raster *self, Box box, const Vertex *from, const Vertex *to)
{
    float u_step = (to->u - from->u) / (to->x - from->x), v_step = (to->v - from->v) / (to->y - from->y);
    uint32_t ink = multiplied(from->colour);
    for (int left = box.left; left < box.right; left += MAX_RUN) {
        int32_t us[MAX_RUN];
        int count = Py_MIN(MAX_RUN, box.right - left);
        for (int x = 0; x < count; x++)
            us[x] = atlas_place(from->u + ((float)(left + x) + 0.5f - from->x) * u_step, self->atlas_width);
        for (int y = box.top; y < box.bottom; y++) {
            int32_t v = atlas_place(from->v + ((float)y + 0.5f - from->y) * v_step, self->atlas_height);
            uint32_t *row = row_at(self, y) + left;
            for (int x = 0; x < count; x++) {
                uint32_t texel = texel_at(self, us[x], v);
                if (!(texel >> 24)) continue;
                int is_glyph = (texel & 0xFCFCFC) == 0xFCFCFC; /* white, but for rounding */
                uint32_t over = is_glyph ? scaled(ink, weight_of(texel >> 24)) : multiplied(tinted(texel, from->colour));
                row[x] = blended(over, row[x]);
            }
        }
    }
}

static void draw_rectangle(const Raster *self, const Vertex *from, const Vertex *to)
{
    const Box *clip = &self->clip;
    Box box = {.top = first_pixel(Py_MIN(from->y, to->y), clip->top, clip->bottom),
               .bottom = first_pixel(Py_MAX(from->y, to->y), clip->top, clip->bottom)};
    if (box.top >= box.bottom) return;
    box.left = first_pixel(Py_MIN(from->x, to->x), clip->left, clip->right);
    box.right = first_pixel(Py_MAX(from->x, to->x), clip->left, clip->right);
    if (box.left >= box.right) return;
    if (from->u == to->u && from->v == to->v) fill(self, box, flat_colour(self, from));
    else draw_textured(self, box, from, to);
}

static float x_on_edge(const Vertex *upper, const Vertex *lower, float y)
{
    return upper->x + (y - upper->y) * (lower->x - upper->x) / (lower->y - upper->y);
}

/* In the colour of its first corner: without anti-aliasing, our panels have no shaded triangles. */
static void draw_triangle(const Raster *self, const Vertex *a, const Vertex *b, const Vertex *c)
{
    const Vertex *first = a, *swapped;
    if (b->y < a->y) swapped = a, a = b, b = swapped;
    if (c->y < b->y) swapped = b, b = c, c = swapped;
    if (b->y < a->y) swapped = a, a = b, b = swapped;
    const Box *clip = &self->clip;
    int top = first_pixel(a->y, clip->top, clip->bottom), bottom = first_pixel(c->y, clip->top, clip->bottom);
    uint32_t colour = top < bottom ? flat_colour(self, first) : 0;
    for (int y = top; y < bottom; y++) {
        float middle = (float)y + 0.5f, one = x_on_edge(a, c, middle);
        float other = middle < b->y ? x_on_edge(a, b, middle) : x_on_edge(b, c, middle);
        int left = first_pixel(Py_MIN(one, other), clip->left, clip->right);
        int right = first_pixel(Py_MAX(one, other), clip->left, clip->right);
        if (left < right) fill(self, (Box){left, y, right, y + 1}, colour);
    }
}

/* Whether these six indices are an upright rectangle of one colour, as ImGui writes those. */
static int is_rectangle(const Vertex *vertices, const uint32_t *indices)
{
    const Vertex *a = &vertices[indices[0]], *b = &vertices[indices[1]];
    const Vertex *c = &vertices[indices[2]], *d = &vertices[indices[5]];
    return indices[3] == indices[0] && indices[4] == indices[2] && a->y == b->y && b->x == c->x &&
           c->y == d->y && d->x == a->x && a->colour == c->colour;
}

/* The caller vouches for the addresses, and for a clip box inside the picture. */
PyObject *rasterise(PyObject *Py_UNUSED(module), PyObject *args)
{
    Raster self;
    unsigned long long pixels, atlas, vertices_at, indices_at;
    Py_ssize_t count;
    Box *clip = &self.clip;
    if (!PyArg_ParseTuple(args, "(Kn)(iiii)(Kii)KKn:rasterise", &pixels, &self.pitch, &clip->left, &clip->top,
                          &clip->right, &clip->bottom, &atlas, &self.atlas_width, &self.atlas_height,
                          &vertices_at, &indices_at, &count))
        return NULL;
    self.pixels = (char *)(uintptr_t)pixels;
    self.atlas = (const uint32_t *)(uintptr_t)atlas;
    const Vertex *vertices = (const Vertex *)(uintptr_t)vertices_at;
    const uint32_t *index = (const uint32_t *)(uintptr_t)indices_at;
    for (; count >= 3; index += 3, count -= 3) {
        if (count >= 6 && is_rectangle(vertices, index)) {
            draw_rectangle(&self, &vertices[index[0]], &vertices[index[2]]);
            index += 3, count -= 3;
        } else {
            draw_triangle(&self, &vertices[index[0]], &vertices[index[1]], &vertices[index[2]]);
        }
    }
    Py_RETURN_NONE;
}

/* Makes a thumbnail's pixels. It takes the nearest pixel: an average would read the whole window. */
#include "shrink.h"

#define MAX_SIDE 1024

#if defined(__GNUC__)
#define prefetch(address) __builtin_prefetch(address)
#elif defined(_M_X64)
#include <xmmintrin.h>
#define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define prefetch(address) ((void)(address))
#endif

/* Apart from the gathering, so that the compiler does several pixels at once. */
static void convert(const uint32_t *__restrict pixels, Py_ssize_t count, int red_shift, uint16_t *__restrict out)
{
    for (Py_ssize_t x = 0; x < count; x++) {
        uint32_t red = pixels[x] >> red_shift, blue = pixels[x] >> (16 - red_shift);
        out[x] = (uint16_t)((red & 0xF8) << 8 | (pixels[x] & 0xFC00) >> 5 | (blue & 0xF8) >> 3);
    }
}

static const uint32_t *row_for(const Pixels32 *from, Py_ssize_t y, Py_ssize_t height)
{
    return (const uint32_t *)(from->top_row + (2 * y + 1) * from->height / (2 * height) * from->pitch);
}

/* Returns bytes of RGB 5-6-5. */
PyObject *shrink(const Pixels32 *from, Py_ssize_t width, Py_ssize_t height)
{
    if (!from->top_row || from->width < 1 || from->height < 1 || width < 1 || height < 1 ||
        width > MAX_SIDE || height > MAX_SIDE || (from->red_shift != 0 && from->red_shift != 16))
        return PyErr_Format(PyExc_ValueError, "cannot shrink these pixels");
    PyObject *result = PyBytes_FromStringAndSize(NULL, 2 * width * height);
    if (!result) return NULL;

    uint32_t columns[MAX_SIDE], gathered[MAX_SIDE];
    for (Py_ssize_t x = 0; x < width; x++) columns[x] = (uint32_t)((2 * x + 1) * from->width / (2 * width));
    uint16_t *out = (uint16_t *)PyBytes_AS_STRING(result);
    for (Py_ssize_t y = 0; y < height; y++, out += width) {
        const uint32_t *row = row_for(from, y, height);
        if (width != from->width) {
            /* The time goes in waiting for memory, and the processor cannot foresee the next row. */
            const uint32_t *next = row_for(from, Py_MIN(y + 1, height - 1), height);
            for (Py_ssize_t x = 0; x < width; x++) {
                prefetch(next + columns[x]);
                gathered[x] = row[columns[x]];
            }
            row = gathered;
        }
        convert(row, width, from->red_shift, out);
    }
    return result;
}

PyObject *shrink_pixels(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long address;
    Py_ssize_t width, height;
    Pixels32 from;
    if (!PyArg_ParseTuple(args, "(Kn)(nn)i(nn):shrink_pixels", &address, &from.pitch, &from.width,
                          &from.height, &from.red_shift, &width, &height))
        return NULL;
    from.top_row = (const char *)(uintptr_t)address;
    return shrink(&from, width, height);
}

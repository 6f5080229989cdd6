/* Makes a thumbnail's pixels. It takes the nearest pixel: an average would read the whole window. */
#include "native.h"

#define MAX_SIDE 1024

#if defined(__GNUC__)
#define prefetch(address) __builtin_prefetch(address)
#elif defined(_M_X64)
#include <xmmintrin.h>
#define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define prefetch(address) ((void)(address))
#endif

/* The source has 32-bit pixels, and is given by its top row's address and a pitch, which may be
 * negative. Red is at `red_shift`, 0 or 16. The result is RGB 5-6-5. */
PyObject *shrink_pixels(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long address;
    Py_ssize_t pitch, from_width, from_height, width, height;
    int red_shift;
    if (!PyArg_ParseTuple(args, "(Kn)(nn)i(nn):shrink_pixels", &address, &pitch, &from_width,
                          &from_height, &red_shift, &width, &height))
        return NULL;
    if (!address || from_width < 1 || from_height < 1 || width < 1 || height < 1 ||
        width > MAX_SIDE || height > MAX_SIDE || (red_shift != 0 && red_shift != 16))
        return PyErr_Format(PyExc_ValueError, "cannot shrink these pixels");
    PyObject *result = PyBytes_FromStringAndSize(NULL, 2 * width * height);
    if (!result) return NULL;

    uint32_t columns[MAX_SIDE];
    for (Py_ssize_t x = 0; x < width; x++) columns[x] = (uint32_t)((2 * x + 1) * from_width / (2 * width));
    uint16_t *out = (uint16_t *)PyBytes_AS_STRING(result);
    for (Py_ssize_t y = 0; y < height; y++, out += width) {
        Py_ssize_t from_y = (2 * y + 1) * from_height / (2 * height);
        const uint32_t *row = (const uint32_t *)((const char *)(uintptr_t)address + from_y * pitch);
        /* The time goes in waiting for memory, and the processor cannot foresee the next row. */
        Py_ssize_t next_y = y + 1 < height ? (2 * y + 3) * from_height / (2 * height) : from_y;
        const uint32_t *next = (const uint32_t *)((const char *)row + (next_y - from_y) * pitch);
        for (Py_ssize_t x = 0; x < width; x++) {
            prefetch(next + columns[x]);
            uint32_t pixel = row[columns[x]];
            uint32_t red = pixel >> red_shift, blue = pixel >> (16 - red_shift);
            out[x] = (uint16_t)((red & 0xF8) << 8 | (pixel & 0xFC00) >> 5 | (blue & 0xF8) >> 3);
        }
    }
    return result;
}

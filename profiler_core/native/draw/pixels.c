/* Lays the overlay over a window's pixels, and takes it off again, where no GPU does. SDL 2 has no
 * blit for colours that are multiplied by alpha, and its plain one is slow. */
#include "native.h"

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>

/* As blend_row(), in fours: SSE2 has no 32-bit multiply to vectorise that with. */
static size_t blend_fours(uint32_t *window, const uint32_t *overlay, const uint32_t *game, size_t count)
{
    const __m128i low = _mm_set1_epi16(0xFF);
    for (size_t index = 0; index + 4 <= count; index += 4) {
        __m128i over = _mm_loadu_si128((const __m128i *)(overlay + index));
        __m128i under = _mm_loadu_si128((const __m128i *)(game + index));
        __m128i alpha = _mm_srli_epi32(over, 24);
        __m128i rest = _mm_sub_epi16(low, _mm_or_si128(alpha, _mm_slli_epi32(alpha, 16)));
        rest = _mm_add_epi16(rest, _mm_srli_epi16(rest, 7));
        __m128i outer = _mm_srli_epi16(_mm_mullo_epi16(_mm_and_si128(under, low), rest), 8);
        __m128i inner = _mm_andnot_si128(low, _mm_mullo_epi16(_mm_srli_epi16(under, 8), rest));
        _mm_storeu_si128((__m128i *)(window + index), _mm_adds_epu8(over, _mm_or_si128(outer, inner)));
    }
    return count / 4 * 4;
}
#else
#define blend_fours(window, overlay, game, count) 0
#endif

/* `over` + `under` * (1 - alpha), two channels at a time. */
static void blend_row(uint32_t *window, const uint32_t *overlay, const uint32_t *game, size_t count)
{
    for (size_t index = blend_fours(window, overlay, game, count); index < count; index++) {
        uint32_t over = overlay[index], under = game[index];
        uint16_t rest = (uint16_t)(255 - (over >> 24));
        rest += rest >> 7; /* 0 to 256 */
        uint32_t outer = (under & 0xFF00FF) * rest >> 8 & 0xFF00FF;
        uint32_t inner = (under >> 8 & 0xFF00FF) * rest & 0xFF00FF00;
        outer = outer + (over & 0xFF00FF);
        inner = (inner >> 8) + (over >> 8 & 0xFF00FF);
        outer |= (outer >> 8 & 0x10001) * 0xFF; /* saturated, since SDL's rounding may overshoot */
        inner |= (inner >> 8 & 0x10001) * 0xFF;
        window[index] = (outer & 0xFF00FF) | (inner & 0xFF00FF) << 8;
    }
}

/* Both have 32-bit pixels with alpha on top, and are given by an address and a pitch. `covered`
 * gets what was there. With no overlay, that is put back. */
PyObject *cover_pixels(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long window, overlay;
    Py_ssize_t window_pitch, overlay_pitch, width, height;
    Py_buffer covered;
    if (!PyArg_ParseTuple(args, "(Kn)(Kn)(nn)w*:cover_pixels", &window, &window_pitch, &overlay,
                          &overlay_pitch, &width, &height, &covered))
        return NULL;
    int fits = width >= 0 && height >= 0 && 4 * width * height <= covered.len;
    for (Py_ssize_t y = 0; fits && y < height; y++) {
        uint32_t *row = (uint32_t *)((char *)(uintptr_t)window + y * window_pitch);
        uint32_t *kept = (uint32_t *)covered.buf + y * width;
        memcpy(overlay ? kept : row, overlay ? row : kept, 4 * (size_t)width);
        if (overlay)
            blend_row(row, (uint32_t *)((char *)(uintptr_t)overlay + y * overlay_pitch), kept, (size_t)width);
    }
    PyBuffer_Release(&covered);
    return fits ? Py_NewRef(Py_None) : PyErr_Format(PyExc_ValueError, "no room for the pixels");
}

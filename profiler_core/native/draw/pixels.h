/* Arithmetic on 32-bit pixels with alpha on top, whose colours are multiplied by alpha. */
#ifndef FRAMESCOPE_PIXELS_H
#define FRAMESCOPE_PIXELS_H

#include "native.h"

typedef struct {
    int left, top, right, bottom;
} Box;

/* Turns 0 to 255 into 0 to 256. */
static inline uint32_t weight_of(uint32_t alpha) { return alpha + (alpha >> 7); }

/* Two channels at a time. */
static inline uint32_t scaled(uint32_t pixel, uint32_t weight)
{
    return ((pixel & 0xFF00FF) * weight >> 8 & 0xFF00FF) | ((pixel >> 8 & 0xFF00FF) * weight & 0xFF00FF00);
}

/* No channel of `over` may exceed its alpha. Then none overflows. */
static inline uint32_t blended(uint32_t over, uint32_t under)
{
    return over + scaled(under, weight_of(255 - (over >> 24)));
}

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>

/* Four pixels. Compilers cannot vectorise blended() for SSE2, which has no 32-bit multiply. */
typedef __m128i Four;

static inline Four load_four(const uint32_t *from) { return _mm_loadu_si128((const __m128i *)from); }
static inline void store_four(uint32_t *to, Four four) { _mm_storeu_si128((__m128i *)to, four); }
static inline Four four_of(uint32_t pixel) { return _mm_set1_epi32((int)pixel); }

static inline Four blended_four(Four over, Four under)
{
    const __m128i low = _mm_set1_epi16(0xFF);
    __m128i alpha = _mm_srli_epi32(over, 24);
    __m128i rest = _mm_sub_epi16(low, _mm_or_si128(alpha, _mm_slli_epi32(alpha, 16)));
    rest = _mm_add_epi16(rest, _mm_srli_epi16(rest, 7));
    __m128i outer = _mm_srli_epi16(_mm_mullo_epi16(_mm_and_si128(under, low), rest), 8);
    __m128i inner = _mm_andnot_si128(low, _mm_mullo_epi16(_mm_srli_epi16(under, 8), rest));
    return _mm_add_epi8(over, _mm_or_si128(outer, inner));
}
#else
typedef struct {
    uint32_t pixels[4];
} Four;

static inline Four load_four(const uint32_t *from) { return (Four){{from[0], from[1], from[2], from[3]}}; }
static inline void store_four(uint32_t *to, Four four) { memcpy(to, &four, sizeof(four)); }
static inline Four four_of(uint32_t pixel) { return (Four){{pixel, pixel, pixel, pixel}}; }

static inline Four blended_four(Four over, Four under)
{
    for (int index = 0; index < 4; index++) under.pixels[index] = blended(over.pixels[index], under.pixels[index]);
    return under;
}
#endif

static inline void fill_row(uint32_t *row, uint32_t colour, size_t count)
{
    size_t index = 0;
    for (; index + 4 <= count; index += 4) store_four(row + index, four_of(colour));
    for (; index < count; index++) row[index] = colour;
}

static inline void tint_row(uint32_t *row, uint32_t colour, size_t count)
{
    size_t index = 0;
    for (; index + 4 <= count; index += 4) store_four(row + index, blended_four(four_of(colour), load_four(row + index)));
    for (; index < count; index++) row[index] = blended(colour, row[index]);
}

#endif

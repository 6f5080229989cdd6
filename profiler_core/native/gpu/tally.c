/* Adds up one thread's render statistics. */
#include "counted.h"

#ifdef _MSC_VER
#include <intrin.h>
static int lowest_bit(unsigned long bits)
{
    unsigned long index;
    _BitScanForward(&index, bits);
    return (int)index;
}
#else
#define lowest_bit __builtin_ctzl
#endif

/* A negative amount is unknown. */
void tally_add(Tally *tally, int64_t slot, int64_t amount)
{
    if (slot < 0 || slot >= STATISTICS) return;
    if (amount < 0) tally->hidden[slot]++;
    else tally->known[slot] = (int64_t)((uint64_t)tally->known[slot] + (uint64_t)amount);
}

void tally_hide(Tally *tally, unsigned long slots)
{
    for (slots &= (1ul << STATISTICS) - 1; slots; slots &= slots - 1) tally->hidden[lowest_bit(slots)]++;
}

void tally_subtract(int64_t *counts, const Tally *end, const Tally *start)
{
    for (int slot = 0; slot < STATISTICS; slot++) {
        int is_known = end && end->hidden[slot] == start->hidden[slot];
        counts[slot] = is_known ? end->known[slot] - start->known[slot] : -1;
    }
}

static int64_t primitives(int64_t mode, int64_t vertices)
{
    /* By GL's mode: the vertices of the first primitive, and of each further one. */
    static const int shapes[][2] = {{1, 1}, {2, 2}, {1, 1}, {2, 1}, {3, 3}, {3, 1}, {3, 1},
                                    {4, 4}, {4, 2}, {3, 0}, {4, 4}, {4, 1}, {6, 6}, {6, 2}};
    if (mode < 0 || mode > 13 || vertices < 0) return -1; /* patches have a size of their own */
    if (vertices < shapes[mode][0] || (mode == 2 && vertices == 1)) return 0;
    uint32_t rest = (uint32_t)(vertices - shapes[mode][0]); /* dividing 64 bits is slow */
    return shapes[mode][1] ? 1 + rest / (uint32_t)shapes[mode][1] : 1;
}

/* Counts one draw, or one part of a multi-draw. */
void drawing_add_geometry(Drawing *drawing, int64_t mode, int64_t vertices, int64_t instances)
{
    int is_known = vertices >= 0 && vertices <= INT32_MAX && instances >= 0 && instances <= INT32_MAX;
    int64_t each = is_known ? primitives(mode, vertices) : -1;
    tally_add(&drawing->tally, VERTICES, is_known ? vertices * instances : -1);
    tally_add(&drawing->tally, PRIMITIVES, each < 0 ? -1 : each * instances);
    if (!is_known) return;
    drawing->draw.vertices = Py_MAX(drawing->draw.vertices, 0) + vertices;
    drawing->draw.instances = instances;
}

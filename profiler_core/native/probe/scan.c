/* Reads a picture's pixels once, to tell whether they change and whether all are opaque. */
#include "native.h"

#define LANES 4 /* independent sums, which the processor works on side by side */

PyObject *scan_pixels(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long address;
    Py_ssize_t pitch, row_bytes, rows;
    if (!PyArg_ParseTuple(args, "Knnn", &address, &pitch, &row_bytes, &rows)) return NULL;
    uint64_t sums[LANES] = {0}, sums_of_sums[LANES] = {0}, common = UINT64_MAX;
    for (Py_ssize_t row = 0; row < rows; row++) {
        const char *at = (const char *)(uintptr_t)address + row * pitch;
        uint64_t words[LANES];
        for (Py_ssize_t left = row_bytes; left > 0; left -= sizeof(words), at += sizeof(words)) {
            if (left >= (Py_ssize_t)sizeof(words)) {
                memcpy(words, at, sizeof(words));
            } else {
                memset(words, 0xFF, sizeof(words));
                memcpy(words, at, (size_t)left);
            }
            for (int lane = 0; lane < LANES; lane++) sums_of_sums[lane] += sums[lane] += words[lane];
            common &= words[0] & words[1] & words[2] & words[3];
        }
    }
    uint64_t digest = 0;
    for (int lane = 0; lane < LANES; lane++) {
        digest = (digest ^ sums[lane]) * UINT64_C(0x9E3779B97F4A7C15) + sums_of_sums[lane];
    }
    return Py_BuildValue("Kk", (unsigned long long)digest, (unsigned long)(uint32_t)(common & common >> 32));
}

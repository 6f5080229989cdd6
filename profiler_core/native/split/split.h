/* Splits frames into their parts, as analysis/pace does with numpy. The overlay needs that ten
 * times a second, when each of numpy's many small calls would find the caches cold. */
#ifndef FRAMESCOPE_SPLIT_H
#define FRAMESCOPE_SPLIT_H

#include "native.h"

/* A row of FrameTable. */
typedef struct {
    int64_t number, start_ns, end_ns, wait_ns, overlay_ns, gpu_status, gpu_busy_ns;
    int64_t earliest_ns, latest_ns, blocked_ns, is_hitch;
} FrameSummary;

/* A row of the result. */
typedef struct {
    int64_t part_ns[PARTS], unsure_ns, start_ns;
} Split;

/* The weight of the frame's own thread's samples, by the part that spans give them. */
typedef struct {
    double all_ns[PARTS], gil_ns[PARTS], blocked_ns[PARTS], released_ns[PARTS];
} Weights;

/* What spans, samples and the thread's clock say of one frame. */
typedef struct {
    int64_t start_ns, end_ns, cpu_ns, by_spans_ns[PARTS];
    Weights weights;
    int is_hitch;
} Evidence;

/* evidence.c. `part_of_site` has MAX_SITES bytes. Each sample's part is added to the bytearray
 * `sample_parts`, unless that is NULL. Returns -1 on error. */
int gather_evidence(PyObject *frame, const char *part_of_site, Evidence *found, PyObject *sample_parts);

/* off_cpu.c */
void take_out_waits(const Evidence *frames, Py_ssize_t count, Split *splits);

#endif

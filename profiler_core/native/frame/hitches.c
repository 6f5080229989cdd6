/* Detector.is_hitch() of analysis/hitches/detect.py. A slow game needs its median in every frame. */
#include "frame.h"

static int64_t median_ns(const int64_t *recent_ns, int count)
{
    int64_t sorted_ns[NEIGHBOURS];
    for (int index = 0; index < count; index++) {
        int place = index;
        for (; place && sorted_ns[place - 1] > recent_ns[index]; place--) sorted_ns[place] = sorted_ns[place - 1];
        sorted_ns[place] = recent_ns[index];
    }
    return sorted_ns[(count - 1) / 2];
}

/* Returns whether a frame is a hitch, or -1 on error. */
int detect_hitch(Slot seen_slot, Slot typical, PyObject *ring, int64_t duration_ns, int64_t budget_ns)
{
    int64_t seen = slot_int(seen_slot) + 1, stored = seen - 2, recent_ns[NEIGHBOURS];
    if (PyErr_Occurred()) return -1;
    if (!PyByteArray_Check(ring) || PyByteArray_GET_SIZE(ring) != sizeof(recent_ns)) {
        PyErr_SetString(PyExc_TypeError, "expected a ring of durations");
        return -1;
    }
    slot_put(seen_slot, PyLong_FromLongLong(seen));
    int is_hitch = (double)duration_ns > OVER_BUDGET * (double)budget_ns;
    if (stored > 0 && (is_hitch || seen < NEIGHBOURS || !(seen % MEDIAN_FRAMES))) {
        memcpy(recent_ns, PyByteArray_AS_STRING(ring), sizeof(recent_ns));
        int64_t typical_ns = median_ns(recent_ns, (int)Py_MIN(stored, NEIGHBOURS)), least_ns = INT64_MAX;
        slot_put(typical, PyLong_FromLongLong(typical_ns));
        for (int age = 1; age <= 3 && age <= stored; age++)
            least_ns = Py_MIN(least_ns, recent_ns[(stored - age) % NEIGHBOURS]);
        is_hitch = is_hitch && (double)duration_ns > OVER_NEIGHBOURS * (double)Py_MAX(typical_ns, least_ns);
    }
    if (stored >= 0)
        memcpy(PyByteArray_AS_STRING(ring) + stored % NEIGHBOURS * sizeof(int64_t), &duration_ns, sizeof(int64_t));
    return PyErr_Occurred() ? -1 : is_hitch && seen > START_UP_FRAMES;
}

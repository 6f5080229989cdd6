/* The process's resident memory. Python's own file calls would let go of the GIL, and beside a
 * busy thread each would wait 5 ms to get it back. */
#include "native.h"

#if defined(_WIN32)
#include <windows.h>
#include <psapi.h>

static long long resident(void)
{
    PROCESS_MEMORY_COUNTERS counters;
    if (!K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof(counters))) return 0;
    return (long long)counters.WorkingSetSize;
}
#elif defined(__APPLE__)
#include <mach/mach.h>

static long long resident(void)
{
    mach_task_basic_info_data_t info;
    mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
    if (task_info(mach_task_self(), MACH_TASK_BASIC_INFO, (task_info_t)&info, &count)) return 0;
    return (long long)info.resident_size;
}
#else
#include <fcntl.h>
#include <unistd.h>

static long long resident(void)
{
    char text[128] = {0};
    long long pages = 0;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    if (read(file, text, sizeof(text) - 1) <= 0 || sscanf(text, "%*s %lld", &pages) != 1) pages = 0;
    close(file);
    return pages * sysconf(_SC_PAGESIZE);
}
#endif

/* Returns the size, or 0 where the system does not say. */
PyObject *resident_bytes(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromLongLong(resident());
}

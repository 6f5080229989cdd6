/* The size of the process. Python's own file calls would let go of the GIL, and beside a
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

static long long unshared(void)
{
    PROCESS_MEMORY_COUNTERS counters;
    if (!K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof(counters))) return 0;
    return (long long)counters.PagefileUsage; /* the commit charge, which minimizing does not trim */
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

static long long unshared(void)
{
    task_vm_info_data_t info;
    mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
    if (task_info(mach_task_self(), TASK_VM_INFO, (task_info_t)&info, &count)) return 0;
    return (long long)info.phys_footprint; /* with the pages that the system has compressed */
}
#else
#include <fcntl.h>
#include <unistd.h>

static long long in_memory(int with_files)
{
    char text[128] = {0};
    long long pages = 0, of_files = 0;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    if (read(file, text, sizeof(text) - 1) <= 0 || sscanf(text, "%*s %lld %lld", &pages, &of_files) != 2)
        pages = 0;
    close(file);
    return (with_files ? pages : pages - of_files) * sysconf(_SC_PAGESIZE);
}

static long long resident(void) { return in_memory(1); }
static long long unshared(void) { return in_memory(0); }
#endif

/* Returns the size, or 0 where the system does not say. */
PyObject *resident_bytes(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromLongLong(resident());
}

/* Likewise, without the files that it has mapped, whose pages come and go. */
PyObject *private_bytes(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromLongLong(unshared());
}

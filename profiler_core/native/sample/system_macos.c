/* Memory and other threads, as macOS shows them. */
#include "system.h"

#ifdef __APPLE__

#include <mach/mach.h>
#include <pthread.h>
#include <pthread/qos.h>

int copy_ranges(const Range *ranges, int count)
{
    for (const Range *range = ranges; range < ranges + count; range++) {
        vm_size_t copied; /* Zig's headers lack the mach_vm_ calls */
        kern_return_t error = vm_read_overwrite(mach_task_self(), range->address, range->size,
                                                (vm_address_t)range->copy, &copied);
        if (error) return error == KERN_INVALID_ADDRESS ? EFAULT : EPERM;
    }
    return 0;
}

/* The timers of lower classes are put off, to be fired together. */
void prepare_own_thread(void)
{
    pthread_setname_np("framescope");
    pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0);
}

int has_spare_core(void)
{
    double load;
    return getloadavg(&load, 1) < 1 || load < (double)sysconf(_SC_NPROCESSORS_ONLN) - 0.5;
}

static int has_id(thread_t port, uint64_t native_id)
{
    thread_identifier_info_data_t info;
    mach_msg_type_number_t size = THREAD_IDENTIFIER_INFO_COUNT;
    return !thread_info(port, THREAD_IDENTIFIER_INFO, (thread_info_t)&info, &size) &&
           info.thread_id == native_id;
}

/* Returns the thread's port. Unlike a pthread_t, that is safe to use once the thread has ended. */
ThreadHandle thread_open(uint64_t native_id)
{
    thread_act_array_t ports;
    mach_msg_type_number_t count;
    thread_t found = MACH_PORT_NULL;
    if (task_threads(mach_task_self(), &ports, &count)) return found;
    for (mach_msg_type_number_t index = 0; index < count; index++) {
        if (!found && has_id(ports[index], native_id)) found = ports[index];
        else mach_port_deallocate(mach_task_self(), ports[index]);
    }
    vm_deallocate(mach_task_self(), (vm_address_t)ports, count * sizeof(*ports));
    return found;
}

void thread_close(ThreadHandle thread)
{
    if (thread) mach_port_deallocate(mach_task_self(), (thread_t)thread);
}

static int read_info(ThreadHandle thread, thread_basic_info_data_t *info)
{
    mach_msg_type_number_t size = THREAD_BASIC_INFO_COUNT;
    return !thread_info((thread_t)thread, THREAD_BASIC_INFO, (thread_info_t)info, &size);
}

int64_t thread_cpu_ns(ThreadHandle thread)
{
    thread_basic_info_data_t info;
    if (!read_info(thread, &info)) return UNKNOWN;
    int64_t seconds = (int64_t)info.user_time.seconds + info.system_time.seconds;
    return (seconds * 1000000 + info.user_time.microseconds + info.system_time.microseconds) * 1000;
}

Sighting thread_sighting(ThreadHandle thread, const volatile Gil *Py_UNUSED(gil))
{
    thread_basic_info_data_t info;
    if (!read_info(thread, &info)) return SEEN_NOTHING;
    return info.run_state == TH_STATE_RUNNING ? SEEN_BUSY : SEEN_ASLEEP;
}

#endif

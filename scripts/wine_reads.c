/* Takes the place of ReadProcessMemory in the build that is tested under Wine.
 *
 * Wine's server stops the game with ptrace for each read, which leaves the sampler 50 samples a
 * second. Linux's own call does what Windows does, about as quickly. */
#include <windows.h>

#define READS_BY_WINE 50 /* the first of each process, so that the real function is tested too */

enum { LINUX_GETPID = 39, LINUX_PROCESS_VM_READV = 310 };

extern __typeof__(&ReadProcessMemory) __real___imp_ReadProcessMemory;

typedef struct {
    const void *start;
    SIZE_T size;
} Piece;

static LONG_PTR read_by_linux(const Piece *copy, const Piece *original)
{
    LONG_PTR pid = LINUX_GETPID, result = LINUX_PROCESS_VM_READV;
    __asm__ volatile("syscall" : "+a"(pid) : : "rcx", "r11");
    register const Piece *originals __asm__("r10") = original;
    register LONG_PTR count __asm__("r8") = 1, flags __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(pid), "S"(copy), "d"((LONG_PTR)1), "r"(originals), "r"(count), "r"(flags)
                     : "rcx", "r11", "memory");
    return result;
}

static BOOL WINAPI read_own_memory(HANDLE process, LPCVOID address, LPVOID copy, SIZE_T size, SIZE_T *done)
{
    static LONG64 reads;
    if (InterlockedIncrement64(&reads) > READS_BY_WINE && !done &&
        read_by_linux(&(Piece){copy, size}, &(Piece){address, size}) == (LONG_PTR)size)
        return TRUE;
    return __real___imp_ReadProcessMemory(process, address, copy, size, done); /* it judges failures too */
}

/* The linker's --wrap sends the extension's calls here. */
__typeof__(&read_own_memory) __wrap___imp_ReadProcessMemory = read_own_memory;

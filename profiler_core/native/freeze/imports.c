/* Changes where one loaded library's calls of a system function go. Other libraries are untouched. */
#include "freeze/freeze.h"

#if defined(_WIN32)
#include <windows.h>

int redirect_import(void *inside, const char *name, void *Py_UNUSED(theirs), void *ours)
{
    HMODULE library;
    DWORD how = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    if (!GetModuleHandleExW(how, inside, &library)) return 0;
    char *base = (char *)library;
    IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    DWORD table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    int places = 0;
    for (IMAGE_IMPORT_DESCRIPTOR *from = (IMAGE_IMPORT_DESCRIPTOR *)(base + table); table && from->Name; from++) {
        if (!from->OriginalFirstThunk) continue;
        IMAGE_THUNK_DATA *named = (IMAGE_THUNK_DATA *)(base + from->OriginalFirstThunk);
        for (void **slot = (void **)(base + from->FirstThunk); named->u1.AddressOfData; named++, slot++) {
            if (IMAGE_SNAP_BY_ORDINAL(named->u1.Ordinal)) continue;
            if (strcmp((char *)((IMAGE_IMPORT_BY_NAME *)(base + named->u1.AddressOfData))->Name, name)) continue;
            DWORD protection;
            if (!VirtualProtect(slot, sizeof(*slot), PAGE_READWRITE, &protection)) continue;
            *slot = ours;
            VirtualProtect(slot, sizeof(*slot), protection, &protection);
            places++;
        }
    }
    return places;
}

#else
#include <sys/mman.h>
#include <unistd.h>

static int overwrite(void **slot, void *ours, int is_read_only)
{
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)slot & ~(page_size - 1));
    if (is_read_only && mprotect(page, page_size, PROT_READ | PROT_WRITE)) return 0;
    *slot = ours;
    if (is_read_only) mprotect(page, page_size, PROT_READ);
    return 1;
}

#if defined(__APPLE__)
#include <dlfcn.h>
#include <mach-o/getsect.h>

/* Goes by the address. A lazy slot holds it from the first call on, and a clock has had that. */
int redirect_import(void *inside, const char *Py_UNUSED(name), void *theirs, void *ours)
{
    static const struct {
        const char *segment, *section;
        int is_read_only;
    } tables[] = {{"__DATA", "__la_symbol_ptr", 0}, {"__DATA", "__got", 0}, {"__DATA_CONST", "__got", 1}};
    Dl_info library;
    int places = 0;
    if (!dladdr(inside, &library)) return 0;
    for (size_t table = 0; table < sizeof(tables) / sizeof(*tables); table++) {
        unsigned long size = 0;
        void **slots = (void **)getsectiondata(library.dli_fbase, tables[table].segment, tables[table].section, &size);
        for (size_t index = 0; slots && index < size / sizeof(*slots); index++) {
            if (slots[index] == theirs || slots[index] == ours)
                places += overwrite(&slots[index], ours, tables[table].is_read_only);
        }
    }
    return places;
}

#else
#include <link.h>

typedef struct {
    uintptr_t inside;
    const char *name;
    void *ours;
    int places;
} Search;

/* Returns the library's segment of that type, which must hold `address` unless that is 0. */
static const ElfW(Phdr) *segment_of(struct dl_phdr_info *library, ElfW(Word) type, uintptr_t address)
{
    for (const ElfW(Phdr) *each = library->dlpi_phdr; each < library->dlpi_phdr + library->dlpi_phnum; each++) {
        if (each->p_type == type && (!address || address - library->dlpi_addr - each->p_vaddr < each->p_memsz))
            return each;
    }
    return NULL;
}

static uintptr_t dynamic_value(struct dl_phdr_info *library, long tag)
{
    const ElfW(Phdr) *segment = segment_of(library, PT_DYNAMIC, 0);
    for (ElfW(Dyn) *entry = segment ? (ElfW(Dyn) *)(library->dlpi_addr + segment->p_vaddr) : NULL;
         entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

static void *dynamic_table(struct dl_phdr_info *library, long tag)
{
    uintptr_t value = dynamic_value(library, tag); /* glibc has added the base to it, and musl has not */
    return (void *)(value && value < library->dlpi_addr ? value + library->dlpi_addr : value);
}

static void redirect_in(struct dl_phdr_info *library, long table_tag, long size_tag, Search *search)
{
    const Elf64_Rela *rows = dynamic_table(library, table_tag);
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    size_t count = rows && symbols && names ? dynamic_value(library, size_tag) / sizeof(*rows) : 0;
    for (size_t index = 0; index < count; index++) {
        if (strcmp(names + symbols[ELF64_R_SYM(rows[index].r_info)].st_name, search->name)) continue;
        uintptr_t slot = library->dlpi_addr + rows[index].r_offset;
        /* The loader protects only the pages that end within this segment. */
        uintptr_t page_end = slot | ((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
        search->places += overwrite((void **)slot, search->ours, segment_of(library, PT_GNU_RELRO, page_end) != NULL);
    }
}

static int visit(struct dl_phdr_info *library, size_t Py_UNUSED(size), void *argument)
{
    Search *search = argument;
    if (!segment_of(library, PT_LOAD, search->inside)) return 0;
    if (dynamic_value(library, DT_PLTREL) == DT_RELA) redirect_in(library, DT_JMPREL, DT_PLTRELSZ, search);
    redirect_in(library, DT_RELA, DT_RELASZ, search);
    return 1;
}

int redirect_import(void *inside, const char *name, void *Py_UNUSED(theirs), void *ours)
{
    Search search = {(uintptr_t)inside, name, ours, 0};
    if (inside && sizeof(void *) == 8) dl_iterate_phdr(visit, &search);
    return search.places;
}

#endif
#endif

/* redirect_import() for Python, with addresses as numbers. */
PyObject *redirect_library_call(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long inside, theirs, ours;
    const char *name;
    if (!PyArg_ParseTuple(args, "KsKK", &inside, &name, &theirs, &ours)) return NULL;
    return PyBool_FromLong(
        redirect_import((void *)(uintptr_t)inside, name, (void *)(uintptr_t)theirs, (void *)(uintptr_t)ours));
}

/* Numbers the lines that allocate.
 *
 * A thread's own frames hold still while it is in an allocator, GIL or not. Only Python can tell
 * whose a function is, and that must wait for the end of the frame. Until then, an origin leads to
 * those of its callers. */
#include "allocations.h"

#define MAX_CALLS 256 /* that are looked at */
#define MAX_CHAIN 32

static Name name_of(PyObject *text)
{
    return (Name){PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), (int)PyUnicode_KIND(text)};
}

static size_t size_of(Name name) { return (size_t)name.length * (size_t)name.width; }

static int is_same(Name one, Name other)
{
    return one.length == other.length && one.width == other.width &&
           !memcmp(one.characters, other.characters, size_of(one));
}

static uint32_t hash_bytes(uint32_t hash, const void *bytes, size_t size)
{
    for (size_t index = 0; index < size; index++) hash = (hash ^ ((const uint8_t *)bytes)[index]) * 16777619u;
    return hash;
}

/* Returns the row of a function, or 0 if there is no room. Code comes and goes, so it goes by name. */
static int32_t maker_row(Origins *table, const PyCodeObject *code, uintptr_t globals)
{
    Name name = name_of(code->co_qualname), file = name_of(code->co_filename);
    uint32_t hash = hash_bytes(hash_bytes(0, name.characters, size_of(name)), file.characters, size_of(file));
    int32_t *slot;
    while (*(slot = &table->maker_slots[hash++ % (2 * MAX_MAKERS)])) {
        const Maker *known = &table->makers[*slot];
        if (is_same(known->name, name) && is_same(known->file, file)) return *slot;
    }
    char *copy = table->maker_count < MAX_MAKERS ? malloc(size_of(name) + size_of(file) + 4) : NULL;
    if (!copy) return 0;
    size_t aligned_size = (size_of(name) + 3) / 4 * 4;
    name.characters = memcpy(copy, name.characters, size_of(name));
    file.characters = memcpy(copy + aligned_size, file.characters, size_of(file));
    table->makers[table->maker_count] = (Maker){name, file, globals, -1};
    return *slot = table->maker_count++;
}

/* Returns the row of an origin, or 0 if there is no room. */
static int32_t origin_row(Origins *table, Origin origin)
{
    uint32_t hash = hash_bytes(0, &origin, sizeof(origin));
    int32_t *slot;
    while (*(slot = &table->origin_slots[hash++ % (2 * MAX_ORIGINS)])) {
        if (!memcmp(&table->origins[*slot], &origin, sizeof(origin))) return *slot;
    }
    if (table->origin_count == MAX_ORIGINS) return 0;
    table->origins[table->origin_count] = origin;
    return *slot = table->origin_count++;
}

static int is_listed(PyObject *const *files, int count, const PyObject *file)
{
    while (count && files[count - 1] != file) count--;
    return count;
}

/* Returns the origin of what the calling thread is allocating, or 0 if it has none. */
int32_t origin_of_this_thread(Origins *table)
{
    const PyThreadState *thread = PyGILState_GetThisThreadState();
    const RawFrame *frame = thread ? running_frame(thread) : NULL;
    Origin chain[MAX_CHAIN];
    PyObject *files[MAX_CHAIN]; /* a file has one owner, so its innermost call will do */
    int count = 0;
    for (int calls = 0; frame && calls < MAX_CALLS && count < MAX_CHAIN; calls++) {
        FrameFields fields = frame_fields(frame);
        frame = (const RawFrame *)fields.previous;
        PyCodeObject *code = (PyCodeObject *)fields.code;
        if (fields.is_shim || !code || !PyCode_Check(code)) continue;
        intptr_t offset = (intptr_t)(fields.instruction - fields.code - CODE_HEAD_SIZE);
        /* A call that is still being set up is its caller's, as in a traceback. */
        if (offset < 0 || (offset / 2 < code_fields(code).first_traceable && !fields.is_generator)) continue;
        if (is_listed(files, count, code->co_filename)) continue;

        int32_t row = maker_row(table, code, fields.globals);
        if (!row) return table->lost++, 0;
        int owner = table->makers[row].owner;
        if (owner == OWNER_LIBRARY) continue;
        int line = PyCode_Addr2Line(code, (int)offset);
        files[count] = code->co_filename;
        chain[count++] = (Origin){row, line > 0 ? line : code->co_firstlineno, 0};
        if (owner >= 0) break;
    }
    int32_t outer = 0;
    while (count--) {
        chain[count].outer = outer;
        if (!(outer = origin_row(table, chain[count]))) return table->lost++, 0;
    }
    return outer;
}

/* Stands in front of the allocators of Python, numpy and SDL.
 *
 * A hook passes every call on unchanged, so blocks may be freed with or without it. It takes on the
 * context of the allocator behind it: another thread may read half of each while they are swapped. */
#include "allocations.h"

#define SMALL 400 /* above this, Python's pools may pass a request on to its raw allocator */

/* Set while a hook that will count this thread's request passes it on. */
Py_tss_t inside_a_hook = Py_tss_NEEDS_INIT;

typedef struct {
    PyMemAllocatorEx next;
    volatile int64_t bytes_left; /* until the next sample. A race on it only moves that sample */
    volatile int was_reached;
} Hook;

static Hook raw, memory, object, arrays, pixels;

static void *counted(Hook *hook, void *block, size_t size)
{
    if (block && ((int64_t)size >= Py_MIN(heap_grain, LARGE_BLOCK) || (hook->bytes_left -= (int64_t)size) < 0))
        heap_sample(block, size, &hook->bytes_left);
    return block;
}

/* Call it before the block is freed: after that, another thread may get its address. */
static inline void freeing(void *block)
{
    if (survivor_buckets[survivor_bucket((uintptr_t)block)]) heap_forget(block);
}

#define RETURN_COUNTED(hook, size, call)               \
    if (PyThread_tss_get(&inside_a_hook)) return call; \
    PyThread_tss_set(&inside_a_hook, &hook);           \
    void *made = call;                                 \
    PyThread_tss_set(&inside_a_hook, NULL);            \
    return counted(&hook, made, size)

/* Python. Nearly every call is for a small block that is not sampled, and ends in a jump. */

#define PYTHON_HOOKS(hook, is_pooled)                                                 \
    static Py_NO_INLINE void *hook##_malloc_slowly(void *context, size_t size)        \
    {                                                                                 \
        RETURN_COUNTED(hook, size, hook.next.malloc(context, size));                  \
    }                                                                                 \
    static void *hook##_malloc(void *context, size_t size)                            \
    {                                                                                 \
        int64_t left = (int64_t)((uint64_t)hook.bytes_left - size);                   \
        if (!is_pooled || size > SMALL || left < 0) return hook##_malloc_slowly(context, size); \
        hook.bytes_left = left;                                                       \
        return hook.next.malloc(context, size);                                       \
    }                                                                                 \
    static void *hook##_calloc(void *context, size_t count, size_t size)              \
    {                                                                                 \
        hook.was_reached = 1;                                                         \
        RETURN_COUNTED(hook, count * size, hook.next.calloc(context, count, size));   \
    }                                                                                 \
    static void *hook##_realloc(void *context, void *block, size_t size)              \
    {                                                                                 \
        freeing(block);                                                               \
        RETURN_COUNTED(hook, size, hook.next.realloc(context, block, size));          \
    }                                                                                 \
    static Py_NO_INLINE void hook##_free_slowly(void *context, void *block)           \
    {                                                                                 \
        heap_forget(block);                                                           \
        hook.next.free(context, block);                                               \
    }                                                                                 \
    static void hook##_free(void *context, void *block)                               \
    {                                                                                 \
        if (survivor_buckets[survivor_bucket((uintptr_t)block)]) hook##_free_slowly(context, block); \
        else hook.next.free(context, block);                                          \
    }

PYTHON_HOOKS(raw, 0)
PYTHON_HOOKS(memory, 1)
PYTHON_HOOKS(object, 1)

static const struct {
    PyMemAllocatorDomain domain;
    Hook *hook;
    PyMemAllocatorEx functions;
} domains[] = {
    {PYMEM_DOMAIN_RAW, &raw, {NULL, raw_malloc, raw_calloc, raw_realloc, raw_free}},
    {PYMEM_DOMAIN_MEM, &memory, {NULL, memory_malloc, memory_calloc, memory_realloc, memory_free}},
    {PYMEM_DOMAIN_OBJ, &object, {NULL, object_malloc, object_calloc, object_realloc, object_free}},
};

/* Hooks each of Python's allocators whose calls do not reach us, and returns whether there was one.
 * tracemalloc may stand in front of us, or take us out as it stops. */
int hook_python_allocators(void)
{
    int was_missing = 0;
    for (size_t index = 0; index < Py_ARRAY_LENGTH(domains); index++) {
        Hook *hook = domains[index].hook;
        PyMemAllocatorEx first, ours = domains[index].functions;
        PyMem_GetAllocator(domains[index].domain, &first);
        if (first.malloc == ours.malloc) continue;
        hook->was_reached = 0;
        void *probe = first.calloc(first.ctx, 1, 1);
        first.free(first.ctx, probe);
        if (!probe || hook->was_reached) continue;
        hook->next = first;
        ours.ctx = first.ctx;
        PyMem_SetAllocator(domains[index].domain, &ours);
        was_missing = 1;
    }
    return was_missing;
}

/* numpy: see NEP 49. Its handler is a context variable, so that other threads keep the usual one. */

enum { SET_HANDLER = 304, GET_HANDLER, DEFAULT_HANDLER }; /* in the table of its C API */

typedef struct {
    char name[127];
    uint8_t version;
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block, size_t size);
} ArrayHandler;

static void **numpy_api;
static ArrayHandler usual_handler, our_handler;
static PyObject *our_capsule;

static void *array_malloc(void *context, size_t size) { return counted(&arrays, usual_handler.malloc(context, size), size); }

static void *array_calloc(void *context, size_t count, size_t size)
{
    return counted(&arrays, usual_handler.calloc(context, count, size), count * size);
}

static void *array_realloc(void *context, void *block, size_t size)
{
    freeing(block);
    return counted(&arrays, usual_handler.realloc(context, block, size), size);
}

static void array_free(void *context, void *block, size_t size)
{
    freeing(block);
    usual_handler.free(context, block, size);
}

/* Sets numpy's handler to `wanted` if it is `expected`, and not the game's own. Returns -1 on error. */
static int swap_handler(PyObject *expected, PyObject *wanted)
{
    PyObject *found = ((PyObject * (*)(void)) numpy_api[GET_HANDLER])();
    if (found && found == expected) Py_SETREF(found, ((PyObject * (*)(PyObject *)) numpy_api[SET_HANDLER])(wanted));
    Py_XDECREF(found);
    return found ? 0 : -1;
}

/* Returns whether the hooks on Python see its blocks already. */
static int uses_pythons_allocator(const ArrayHandler *handler)
{
    size_t size = 4096; /* too large for its cache */
    raw.was_reached = 0;
    void *probe = handler->calloc(handler->context, size, 1);
    int was_reached = raw.was_reached;
    if (probe) handler->free(handler->context, probe, size);
    return was_reached;
}

/* Takes the capsule of the C API of numpy 1.22 or later. */
PyObject *hook_numpy_allocator(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    void **api = PyCapsule_GetPointer(capsule, NULL);
    if (!api) return NULL;
    PyObject *usual = *(PyObject **)api[DEFAULT_HANDLER];
    const ArrayHandler *handler = PyCapsule_GetPointer(usual, "mem_handler");
    if (!handler) return NULL;
    if (handler->version != 1 || (numpy_api && numpy_api != api)) Py_RETURN_NONE;
    if (!our_capsule) {
        if (uses_pythons_allocator(handler)) Py_RETURN_NONE;
        our_handler = usual_handler = *handler;
        our_handler.malloc = array_malloc;
        our_handler.calloc = array_calloc;
        our_handler.realloc = array_realloc;
        our_handler.free = array_free;
        if (!(our_capsule = PyCapsule_New(&our_handler, "mem_handler", NULL))) return NULL;
        numpy_api = api;
    }
    return swap_handler(usual, our_capsule) < 0 ? NULL : Py_NewRef(Py_None);
}

/* SDL, which holds the pixels of pygame's surfaces and the samples of its sounds. */

typedef void *(*Malloc)(size_t size);
typedef void *(*Calloc)(size_t count, size_t size);
typedef void *(*Realloc)(void *block, size_t size);
typedef void (*Free)(void *block);

static struct {
    void (*get)(Malloc *, Calloc *, Realloc *, Free *);
    void (*set)(Malloc, Calloc, Realloc, Free); /* NULL unless it is hooked */
    Malloc malloc;
    Calloc calloc;
    Realloc realloc;
    Free free;
} sdl;

static void *sdl_malloc(size_t size) { return counted(&pixels, sdl.malloc(size), size); }
static void *sdl_calloc(size_t count, size_t size) { return counted(&pixels, sdl.calloc(count, size), count * size); }

static void *sdl_realloc(void *block, size_t size)
{
    freeing(block);
    return counted(&pixels, sdl.realloc(block, size), size);
}

static void sdl_free(void *block)
{
    freeing(block);
    sdl.free(block);
}

/* Takes the addresses of SDL_GetMemoryFunctions and SDL_SetMemoryFunctions. One SDL is hooked, the first. */
PyObject *hook_sdl_allocator(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long get, set;
    if (!PyArg_ParseTuple(args, "KK:hook_sdl_allocator", &get, &set)) return NULL;
    if (sdl.set || (sdl.get && (uintptr_t)sdl.get != get)) Py_RETURN_NONE;
    sdl.get = (void (*)(Malloc *, Calloc *, Realloc *, Free *))(uintptr_t)get;
    sdl.set = (void (*)(Malloc, Calloc, Realloc, Free))(uintptr_t)set;
    sdl.get(&sdl.malloc, &sdl.calloc, &sdl.realloc, &sdl.free);
    sdl.set(sdl_malloc, sdl_calloc, sdl_realloc, sdl_free);
    Py_RETURN_NONE;
}

/* Takes out each hook that nobody has put theirs in front of. The rest only pass calls on. */
void unhook_allocators(void)
{
    for (size_t index = 0; index < Py_ARRAY_LENGTH(domains); index++) {
        PyMemAllocatorEx first;
        PyMem_GetAllocator(domains[index].domain, &first);
        if (first.malloc == domains[index].functions.malloc)
            PyMem_SetAllocator(domains[index].domain, &domains[index].hook->next);
    }
    if (numpy_api && swap_handler(our_capsule, NULL) < 0) PyErr_Clear();
    if (sdl.set) {
        Malloc first;
        sdl.get(&first, NULL, NULL, NULL);
        if (first != sdl_malloc) return;
        sdl.set(sdl.malloc, sdl.calloc, sdl.realloc, sdl.free);
        sdl.set = NULL;
    }
}

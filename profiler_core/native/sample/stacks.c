/* Numbers the distinct functions, and the distinct stacks as the nodes of one tree. */
#include "sampler.h"

static const Place UNKNOWN_PLACE = {UNKNOWN_ROW, 0, -1, -1, 0};

void stacks_init(Stacks *stacks)
{
    stacks->nodes[UNKNOWN_ROW] = (Node){NO_PARENT, UNKNOWN_PLACE};
    stacks->function_count = stacks->node_count = 1;
}

static size_t text_size(Text text) { return (size_t)text.length * sizeof(Py_UCS4); }

static int is_same_text(Text one, Text other)
{
    return one.length == other.length &&
           (!one.length || !memcmp(one.characters, other.characters, text_size(one)));
}

static int is_in_own_folder(const Stacks *stacks, Text file)
{
    for (int index = 0; index < MAX_OWN_FOLDERS; index++) {
        Text folder = stacks->own_folders[index], start = {Py_MIN(file.length, folder.length), file.characters};
        if (folder.length && is_same_text(start, folder)) return 1;
    }
    return 0;
}

static uint64_t mix_in_text(uint64_t hash, Text text)
{
    for (int index = 0; index < text.length; index++) hash = mix_in(hash, text.characters[index]);
    return hash;
}

static int32_t add_function(Stacks *stacks, const SampledFunction *function)
{
    size_t name_size = text_size(function->name), file_size = text_size(function->file);
    char *both = stacks->function_count < MAX_FUNCTIONS ? malloc(name_size + file_size + 1) : NULL;
    if (!both) {
        stacks->is_full = 1;
        return UNKNOWN_ROW;
    }
    SampledFunction *kept = &stacks->functions[stacks->function_count];
    *kept = *function;
    kept->name.characters = memcpy(both, function->name.characters, name_size);
    kept->file.characters = memcpy(both + name_size, function->file.characters, file_size);
    kept->is_launcher = file_size && is_same_text(function->file, stacks->launcher_file);
    kept->is_own_work = (char)is_in_own_folder(stacks, function->file);
    return stacks->function_count++;
}

/* Returns the function's row, or UNKNOWN_ROW if there is no room. */
int32_t stacks_function(Stacks *stacks, const SampledFunction *function)
{
    uint64_t hash = mix_in_text(mix_in_text((uint64_t)function->first_line, function->name), function->file);
    for (;; hash++) {
        int32_t *slot = &stacks->function_slots[hash % Py_ARRAY_LENGTH(stacks->function_slots)];
        if (!*slot) return *slot = add_function(stacks, function);
        const SampledFunction *known = &stacks->functions[*slot];
        if (known->first_line == function->first_line && is_same_text(known->name, function->name) &&
            is_same_text(known->file, function->file))
            return *slot;
    }
}

/* Returns the node's row, or UNKNOWN_ROW if there is no room. */
static int32_t node_row(Stacks *stacks, Node node)
{
    uint64_t hash = mix_in(mix_in((uint32_t)node.parent, (uint64_t)node.place.function << 32),
                           (uint64_t)node.place.line << 16 ^ (uint16_t)node.place.column);
    for (;; hash++) {
        int32_t *slot = &stacks->node_slots[hash % Py_ARRAY_LENGTH(stacks->node_slots)];
        if (*slot && !memcmp(&stacks->nodes[*slot], &node, sizeof(node))) return *slot;
        if (*slot) continue;
        if (stacks->node_count == MAX_NODES) {
            stacks->is_full = 1;
            return UNKNOWN_ROW;
        }
        stacks->nodes[stacks->node_count] = node;
        return *slot = stacks->node_count++;
    }
}

/* Returns the row of a stack that is given innermost first, or NO_STACK.
 *
 * The launcher and its callers are left out, and so is the middle of a recursion: one with two
 * branches would make a new stack of every sample. */
int32_t stacks_number(Stacks *stacks, const Place *places, int count)
{
    int depth = 0;
    for (; depth < count && !stacks->functions[places[depth].function].is_launcher; depth++)
        stacks->repeats[places[depth].function].inside++;

    int32_t row = NO_STACK;
    for (int index = depth; index-- && row != UNKNOWN_ROW;) {
        int32_t function = places[index].function;
        int is_innermost = !--stacks->repeats[function].inside;
        if (is_innermost || ++stacks->repeats[function].outside < MAX_REPEATS)
            row = node_row(stacks, (Node){row == NO_STACK ? NO_PARENT : row, places[index]});
    }
    while (depth--) memset(&stacks->repeats[places[depth].function], 0, sizeof(stacks->repeats[0]));
    return row;
}

void stacks_free(Stacks *stacks)
{
    for (int32_t row = 0; row < stacks->function_count; row++) free(stacks->functions[row].name.characters);
    for (int index = 0; index < MAX_OWN_FOLDERS; index++) PyMem_Free(stacks->own_folders[index].characters);
    PyMem_Free(stacks->launcher_file.characters);
}

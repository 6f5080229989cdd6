/* Turns the addresses of code and instructions into functions and lines, and remembers how.
 *
 * Code may be freed at any time, and other code put at its address. So each use compares the code's
 * head with the one that was loaded. On Python 3.11 even all of that may recur, in code that is
 * compiled in a loop, so new code is also loaded again, ever more seldom. */
#include "sampler.h"

#define MAX_UNITS (1 << 20) /* of bytecode, both in one code object and remembered */
#define MAX_LINE_TABLE (16 * MAX_UNITS)
#define RELOAD_PERIOD 4096

/* The forms of an entry in co_linetable: see InternalDocs/code_objects.md in CPython. */
enum { ONE_LINE_FORM = 10, NO_COLUMNS_FORM = 13, LONG_FORM, NO_LOCATION_FORM };

typedef struct {
    const uint8_t *next, *end;
} Cursor;

static int read_byte(Cursor *cursor) { return cursor->next < cursor->end ? *cursor->next++ : 0; }

static int64_t read_unsigned(Cursor *cursor)
{
    int64_t value = 0;
    for (int shift = 0, byte = 64; byte & 64 && shift < 36; shift += 6)
        value |= (int64_t)((byte = read_byte(cursor)) & 63) << shift;
    return value;
}

static int64_t read_signed(Cursor *cursor)
{
    int64_t value = read_unsigned(cursor);
    return value & 1 ? -(value >> 1) : value >> 1;
}

static int16_t as_column(int64_t column) { return column > INT16_MAX ? -1 : (int16_t)column; }

/* Moves `place` on to the next entry. Returns how many units that covers. An instruction that has
 * no location keeps the line before it. */
static int read_entry(Cursor *cursor, Place *place)
{
    int head = read_byte(cursor), form = head >> 3 & 15;
    int64_t line = place->line, column = -1, end_column = -1;
    if (form < ONE_LINE_FORM) {
        int both = read_byte(cursor);
        column = form * 8 + (both >> 4);
        end_column = column + (both & 15);
    } else if (form < NO_COLUMNS_FORM) {
        line += form - ONE_LINE_FORM;
        column = read_byte(cursor);
        end_column = read_byte(cursor);
    } else if (form != NO_LOCATION_FORM) {
        line += read_signed(cursor);
    }
    if (form == LONG_FORM) {
        read_unsigned(cursor); /* the last line */
        column = read_unsigned(cursor) - 1;
        end_column = read_unsigned(cursor) - 1;
    }
    *place = (Place){place->function, (int32_t)line, as_column(column), as_column(end_column), 0};
    return (head & 7) + 1;
}

/* Returns whether it could. `text` has room for MAX_TEXT characters. */
static int copy_text(Text *text, uintptr_t address)
{
    PyASCIIObject head;
    if (!copy_memory(&head, address, sizeof(head))) return 0;
    TextFields fields = text_fields(&head, address);
    text->length = 0;
    if (!fields.characters) return 1; /* such as a subclass of str */
    Py_UCS4 raw[MAX_TEXT];
    int length = (int)Py_MIN(fields.length, MAX_TEXT);
    int is_sound = fields.length >= 0 && (fields.width == 1 || fields.width == 2 || fields.width == 4);
    if (!is_sound || !copy_memory(raw, fields.characters, (size_t)(length * fields.width))) return 0;
    for (; text->length < length; text->length++) {
        Py_UCS4 character = PyUnicode_READ(fields.width, raw, text->length);
        if (character > 0x10FFFF) return 0;
        text->characters[text->length] = character;
    }
    return 1;
}

/* Returns a copy of the line table and then the bytecode, to be freed, or NULL. */
static uint8_t *copy_tables(const Code *code, size_t *table_size)
{
    PyVarObject head;
    if (!copy_memory(&head, code->fields.line_table, sizeof(head)) || head.ob_size < 0 ||
        head.ob_size > MAX_LINE_TABLE)
        return NULL;
    size_t size = *table_size = (size_t)head.ob_size, bytecode_size = 2 * (size_t)code->fields.units;
    uint8_t *copy = malloc(size + bytecode_size);
    if (copy && copy_memory(copy, code->fields.line_table + BYTES_HEAD_SIZE, size) &&
        copy_memory(copy + size, code->address + CODE_HEAD_SIZE, bytecode_size))
        return copy;
    free(copy);
    return NULL;
}

static int is_unchanged(const Code *code)
{
    PyCodeObject head;
    if (!copy_memory(&head, code->address, CODE_HEAD_SIZE)) return 0;
    CodeFields fields = code_fields(&head);
    return !memcmp(&fields, &code->fields, sizeof(fields));
}

/* Returns the place of each unit of the code, to be freed, or NULL. */
static Place *load(const Codes *codes, Stacks *stacks, const Code *code, uintptr_t globals)
{
    Py_UCS4 name[MAX_TEXT], file[MAX_TEXT];
    SampledFunction function = {{0, name}, {0, file}, code->fields.first_line, globals, 0, 0};
    size_t table_size, units = (size_t)code->fields.units;
    uint8_t *tables = copy_tables(code, &table_size);
    int is_whole = tables && copy_text(&function.name, code->fields.name) &&
                   copy_text(&function.file, code->fields.file) && is_unchanged(code);
    Place *places = is_whole ? malloc(units * sizeof(Place)) : NULL;
    if (places) {
        Cursor cursor = {tables, tables + table_size};
        Place place = {stacks_function(stacks, &function), function.first_line, -1, -1, 0};
        int left = 0;
        for (size_t unit = 0; unit < units; unit++, left--) {
            if (left <= 0 && cursor.next < cursor.end) left = read_entry(&cursor, &place);
            place.is_calling = codes->is_call[cursor.end[2 * unit]];
            places[unit] = place;
        }
    }
    free(tables);
    return places;
}

static void unload(Codes *codes, Code *code)
{
    if (code->places) codes->units -= (size_t)code->fields.units;
    free(code->places);
    code->places = NULL;
}

/* Returns whether `code` now describes the object whose head has these fields. */
static int refresh(Codes *codes, Stacks *stacks, Code *code, CodeFields fields, uintptr_t globals)
{
    if (fields.type != (uintptr_t)&PyCode_Type || fields.units <= 0 || fields.units > MAX_UNITS) return 0;
    if (memcmp(&fields, &code->fields, sizeof(fields))) unload(codes, code);
    code->fields = fields;
    uint64_t uses = ++code->uses;
    int is_due = !(uses & (uses - 1)) || !(uses % RELOAD_PERIOD);
    if (code->places && !is_due) return 1;

    Place *places = load(codes, stacks, code, globals);
    if (!places || !code->places || places->function != code->places->function) code->uses = 1;
    unload(codes, code);
    if (places) codes->units += (size_t)fields.units;
    return (code->places = places) != NULL;
}

static Code *slot_of(Codes *codes, uintptr_t address)
{
    for (uint64_t hash = mix_in(0, address);; hash++) {
        Code *code = &codes->slots[hash % CODE_SLOTS];
        if (!code->address) codes->count++;
        else if (code->address != address) continue;
        code->address = address;
        return code;
    }
}

/* Returns whether the code of each frame is loaded, and still at its address. */
static int check(Codes *codes, Stacks *stacks, const FrameFields *frames, int count)
{
    codes->round++;
    for (int next = 0; next < count;) {
        PyCodeObject heads[MAX_RANGES];
        Range ranges[MAX_RANGES];
        const FrameFields *users[MAX_RANGES];
        int batch = 0;
        for (; next < count && batch < MAX_RANGES; next++) {
            Code *code = slot_of(codes, frames[next].code);
            if (code->checked_in == codes->round) continue;
            code->checked_in = codes->round;
            ranges[batch] = (Range){code->address, CODE_HEAD_SIZE, &heads[batch]};
            users[batch++] = &frames[next];
        }
        if (batch && copy_ranges(ranges, batch)) return 0;
        while (batch--) {
            Code *code = slot_of(codes, users[batch]->code);
            if (!refresh(codes, stacks, code, code_fields(&heads[batch]), users[batch]->globals)) return 0;
        }
    }
    return 1;
}

static int is_own_work(const Stacks *stacks, const Code *code)
{
    return code->places && stacks->functions[code->places->function].is_own_work;
}

/* Returns the index of the outermost frame that is known to be our own work, or -1. */
static int find_own_work(Codes *codes, const Stacks *stacks, const FrameFields *frames, int count)
{
    while (count-- && !is_own_work(stacks, slot_of(codes, frames[count].code))) continue;
    return count;
}

/* Fills in the places of `frames`, both innermost first. Returns their count, or -1 if it is torn.
 *
 * Our own work is one place. Its calls would go on adding stacks for as long as the game runs. */
int codes_place(Codes *codes, Stacks *stacks, const FrameFields *frames, int count, Place *places)
{
    if (codes->count > CODE_SLOTS / 2 || codes->units > MAX_UNITS) codes_clear(codes);
    int expected = find_own_work(codes, stacks, frames, count), skipped = Py_MAX(expected, 0);
    if (!check(codes, stacks, frames + skipped, count - skipped)) return -1;
    int own = find_own_work(codes, stacks, frames, count), placed = 0;
    if (own < expected) return -1; /* other code has taken its address */
    if (own >= 0) places[placed++] = (Place){slot_of(codes, frames[own].code)->places->function, 0, -1, -1, 0};
    for (const FrameFields *frame = frames + own + 1; frame < frames + count; frame++) {
        const Code *code = slot_of(codes, frame->code);
        intptr_t unit = (intptr_t)(frame->instruction - code->address - CODE_HEAD_SIZE) / 2;
        if (unit < -1 || unit >= code->fields.units) return -1;
        /* A call that is still being set up is its caller's, as in a traceback. */
        if (unit < 0 || (unit < code->fields.first_traceable && !frame->is_generator)) continue;
        Place place = code->places[unit];
        if (placed) place.is_calling = 1;
        if (!place.is_calling) place.column = place.end_column = -1;
        places[placed++] = place;
    }
    return placed;
}

void codes_clear(Codes *codes)
{
    for (Code *code = codes->slots; codes->count && code < codes->slots + CODE_SLOTS; code++)
        unload(codes, code);
    if (codes->count) memset(codes->slots, 0, sizeof(codes->slots));
    codes->count = 0;
}

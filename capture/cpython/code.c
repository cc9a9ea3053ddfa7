#include "capture/cpython/code.h"

#define MAX_TABLE_BYTES (16 << 20)
#define INSTRUCTION_BYTES 2
/* Most names, paths and line tables are shorter. */
#define USUAL_OBJECT_BYTES 256

/* A str's state. */
#define TEXT_KIND(STATE) ((STATE) >> 2 & 7)
#define TEXT_IS_COMPACT (1 << 5)
#define TEXT_IS_ASCII (1 << 6)

/* See Objects/lnotab_notes.txt of Python 3.10, and Objects/locations.md of 3.11. */
#define NO_LINE (-128)
#define ENTRY_START 0x80
#define MORE_BITS 0x40
enum {
    FORM_SAME_LINE = 10,
    FORM_NO_COLUMNS = 13,
    FORM_LONG
};

/* The allocators keep a pointer or a zero where a freed object had its count of references. */
static bool is_alive(const char *object, uint64_t type)
{
    uint64_t references = rls_load_word(object, 0);
    return (uint32_t)references && !(uint16_t)(references >> 32) &&
           rls_load_word(object, RLS_OBJECT_TYPE) == type;
}

/* As UTF-8. A file name's stray bytes, which Python keeps as surrogates, become those bytes again. */
static char *put_character(char *at, uint32_t character)
{
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *at++ = (char)(character ? character : '?');
        return at;
    }
    int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *at++ = (char)(0xff80 >> more | character >> 6 * more);
    while (more-- > 0)
        *at++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return at;
}

/* Each read may be a system call, so it takes what follows an object's header too, as far as that is sure to
 * be mapped. Returns how many bytes it has, or 0. */
static size_t read_object(RlsMemory memory, uint64_t address, char *buffer, size_t header)
{
    size_t size = RLS_BLOCK_BYTES - address % RLS_BLOCK_BYTES;
    size = size < header || size > USUAL_OBJECT_BYTES ? USUAL_OBJECT_BYTES : size;
    return memory.read(memory.data, address, buffer, size) ? size : 0;
}

/* Returns the end of the text, after its zero, or NULL. */
static char *read_text(const RlsInterpreter *interpreter, RlsMemory memory, uint64_t address, char *scratch,
                       char *text, size_t room)
{
    const RlsPythonOffsets *offsets = rls_interpreter_get_offsets(interpreter);
    size_t size = read_object(memory, address, scratch, offsets->text.ascii);
    if (!size || !is_alive(scratch, interpreter->text_type))
        return NULL;
    uint64_t state = (uint8_t)scratch[RLS_TEXT_STATE], width = TEXT_KIND(state);
    uint64_t length = rls_load_word(scratch, RLS_OBJECT_SIZE);
    length = length < room ? length : room;
    size_t start = state & TEXT_IS_ASCII ? offsets->text.ascii : offsets->text.other;
    if (!(state & TEXT_IS_COMPACT) || (width != 1 && width != 2 && width != 4) ||
        (start + length * width > size &&
         !memory.read(memory.data, address, scratch, start + length * width)))
        return NULL;
    const char *end = text + room - sizeof(uint32_t);
    for (uint64_t i = 0; i < length && text < end; i++) {
        uint32_t character = 0;
        memcpy(&character, scratch + start + i * width, width);
        text = put_character(text, character);
    }
    *text = '\0';
    return text + 1;
}

typedef struct {
    RlsMemory memory;
    uint64_t address, end; /* of what has not been fetched */
    char *buffer;
    size_t room, at, filled;
} Table;

/* -1 at the end. */
static int next_byte(Table *self)
{
    if (self->at == self->filled) {
        self->at = 0;
        self->filled = self->end - self->address < self->room ? self->end - self->address : self->room;
        if (!self->filled ||
            !self->memory.read(self->memory.data, self->address, self->buffer, self->filled)) {
            self->filled = 0;
            return -1;
        }
        self->address += self->filled;
    }
    return (uint8_t)self->buffer[self->at++];
}

static int64_t next_signed(Table *self)
{
    uint64_t value = 0;
    for (int shift = 0, byte = MORE_BITS; byte > 0 && byte & MORE_BITS && shift < 32; shift += 6) {
        byte = next_byte(self);
        value |= (uint64_t)(byte & (MORE_BITS - 1)) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* These two advance the line to that of the instruction, and return false if the table ends before it. An
 * instruction of no line, such as a jump that the compiler added, has that of the one before. */
static bool find_line_in_pairs(Table *table, int64_t offset, int64_t *line)
{
    for (int length; offset >= 0; offset -= length) {
        length = next_byte(table);
        int change = next_byte(table);
        if (change < 0)
            return false;
        *line += (int8_t)change == NO_LINE ? 0 : (int8_t)change;
    }
    return true;
}

static bool find_line_in_entries(Table *table, int64_t offset, int64_t *line)
{
    while (offset >= 0) {
        int first = next_byte(table), form = first >> 3 & 15;
        if (first < 0)
            return false;
        if (!(first & ENTRY_START))
            continue;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            *line += next_signed(table);
        else if (form >= FORM_SAME_LINE && form < FORM_NO_COLUMNS)
            *line += form - FORM_SAME_LINE;
        offset -= (int64_t)((first & 7) + 1) * INSTRUCTION_BYTES;
    }
    return true;
}

size_t rls_python_place_read(RlsPythonPlace *self, const RlsInterpreter *interpreter, RlsMemory memory,
                             RlsPythonStack *stack, size_t index)
{
    const RlsPythonOffsets *offsets = rls_interpreter_get_offsets(interpreter);
    RlsPythonFrame frame = stack->frames[index];
    char code[RLS_CODE_BYTES];
    bool has_entries = offsets->code.instructions != 0;
    size_t size = has_entries ? offsets->code.instructions : offsets->code.line_table + sizeof(uint64_t);
    if (!memory.read(memory.data, frame.code, code, size) || !is_alive(code, interpreter->code_type) ||
        frame.offset < -INSTRUCTION_BYTES || frame.offset % INSTRUCTION_BYTES)
        return 0;
    int64_t line = rls_load_int(code, offsets->code.first_line);
    self->first_line = line;
    self->line = 0;
    if (has_entries && frame.offset / INSTRUCTION_BYTES < rls_load_int(code, offsets->code.first_traceable))
        return offsetof(RlsPythonPlace, texts);

    memory.read = memory.read_held ? memory.read_held : memory.read;
    uint64_t bytes = rls_load_word(code, offsets->code.line_table);
    size = read_object(memory, bytes, stack->scratch, RLS_BYTES_DATA);
    uint64_t length = rls_load_word(stack->scratch, RLS_OBJECT_SIZE), whole = RLS_BYTES_DATA + length;
    if (!size || length > MAX_TABLE_BYTES)
        return 0;
    size = size < whole ? size : whole;
    Table table = {memory,         bytes + size, bytes + whole, stack->scratch, sizeof stack->scratch,
                   RLS_BYTES_DATA, size};
    if (!(has_entries ? find_line_in_entries : find_line_in_pairs)(&table, frame.offset, &line))
        return 0;
    self->line = line > 0 ? line : 1;
    char *file = read_text(interpreter, memory, rls_load_word(code, offsets->code.name), stack->scratch,
                           self->texts, RLS_FUNCTION_BYTES);
    char *end = file ? read_text(interpreter, memory, rls_load_word(code, offsets->code.file), stack->scratch,
                                 file, RLS_FILE_BYTES)
                     : NULL;
    return end ? (size_t)(end - (char *)self) : 0;
}

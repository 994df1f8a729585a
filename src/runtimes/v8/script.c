// Reads a script's path, and finds the lines in its source.
#include "runtimes/v8/script.h"

enum {
	SCRIPT_SOURCE = 8,
	SCRIPT_NAME = 16,
	SCRIPT_LINE_OFFSET = 24,
	SCRIPT_COLUMN_OFFSET = 32,
	SCRIPT_ID = 64,
	// V8 lists a script's line ends only once a stack trace needs them. So they are counted
	// here, and the count is cached after every block of this many units.
	BLOCK_UNITS = 4096,
	MAX_COUNTED_UNITS = 64 << 20,
};

TK_SIGSAFE struct tk_v8_script tk_v8_script_of(struct tk_v8_heap *heap, uint64_t object)
{
	uint32_t length = tk_v8_string_length(heap, tk_v8_field(heap, object, SCRIPT_SOURCE));
	uint64_t id = tk_v8_field(heap, object, SCRIPT_ID);
	return (struct tk_v8_script){object, tk_hash_add(heap->isolate, id | length)};
}

TK_INLINE bool ends_line(struct tk_v8_reader *source, uint32_t unit)
{
	if (TK_LIKELY(unit > '\r' && unit < 0x2028))
		return false;
	return unit == '\n' || unit == 0x2028 || unit == 0x2029 ||
	       (unit == '\r' && tk_v8_reader_has_more(source) && tk_v8_peek(source) != '\n');
}

TK_SIGSAFE struct tk_v8_place tk_v8_find_place(struct tk_v8_heap *heap, struct tk_v8_script script,
					       int32_t offset)
{
	struct tk_v8_reader source;
	tk_v8_reader_of_string(&source, heap, tk_v8_field(heap, script.object, SCRIPT_SOURCE));
	uint32_t goal = (uint32_t)offset;
	if (offset < 0 || !source.end || goal > source.end || goal > MAX_COUNTED_UNITS)
		return (struct tk_v8_place){0};

	uint32_t block = goal / BLOCK_UNITS;
	uint64_t known = 0;
	while (block &&
	       !tk_v8_recall(heap->v8, tk_v8_key(TK_V8_CACHED_LINE, script.key, block), &known))
		block--;
	uint32_t line = block ? (uint32_t)(known >> 32) : 0,
		 line_start = block ? (uint32_t)known : 0;
	for (source.at = block * BLOCK_UNITS; source.at < goal;) {
		if (ends_line(&source, tk_v8_take(&source))) {
			line++;
			line_start = source.at;
		}
		if (source.failed)
			return (struct tk_v8_place){0};
		if (source.at % BLOCK_UNITS == 0)
			tk_v8_remember(heap->v8, tk_v8_key(TK_V8_CACHED_LINE, script.key, ++block),
				       (uint64_t)line << 32 | line_start);
	}
	// An embedder may say that the script begins elsewhere in its file, or before it.
	int64_t row = line, column = goal - line_start;
	row += tk_v8_smi(tk_v8_field(heap, script.object, SCRIPT_LINE_OFFSET));
	column += line ? 0 : tk_v8_smi(tk_v8_field(heap, script.object, SCRIPT_COLUMN_OFFSET));
	return (struct tk_v8_place){(uint32_t)TK_MAX(row, INT64_C(0)) + 1,
				    (uint32_t)TK_MAX(column, INT64_C(0)) + 1};
}

TK_INLINE bool has_room(const struct tk_v8_reader *string, uint32_t start)
{
	return tk_v8_reader_has_more(string) && string->at - start < TK_NAME_PART_BYTES;
}

TK_SIGSAFE static uint32_t take_character(struct tk_v8_reader *string)
{
	uint32_t unit = tk_v8_take(string);
	if (unit >> 11 != 0xd800 >> 11)
		return unit;
	if (unit >= 0xdc00 || !tk_v8_reader_has_more(string) ||
	    tk_v8_peek(string) >> 10 != 0xdc00 >> 10)
		return 0xfffd;
	return 0x10000 + ((unit - 0xd800) << 10) + (tk_v8_take(string) - 0xdc00);
}

TK_SIGSAFE void tk_v8_append_string(struct tk_name_draft *draft, enum tk_name_part part,
				    struct tk_v8_reader *string)
{
	for (uint32_t start = string->at; has_room(string, start);)
		tk_name_append_character(draft, part, take_character(string));
}

TK_INLINE uint32_t hex_digit(uint32_t unit)
{
	return (unit <= '9' ? unit - '0' : (unit | 0x20) - 'a' + 10) & 0xf;
}

// Loaders add a query to a module's URL to have it loaded anew.
TK_SIGSAFE static void append_url_path(struct tk_name_draft *draft, struct tk_v8_reader *url)
{
	for (uint32_t start = url->at; has_room(url, start);) {
		uint32_t character = take_character(url);
		if (character == '?' || character == '#')
			return;
		if (character != '%' || url->end - url->at < 2) {
			tk_name_append_character(draft, TK_NAME_FILE, character);
			continue;
		}
		uint32_t high = hex_digit(tk_v8_take(url));
		char byte = (char)(high << 4 | hex_digit(tk_v8_take(url)));
		tk_name_append(draft, TK_NAME_FILE, &byte, 1);
	}
}

TK_SIGSAFE void tk_v8_append_path(struct tk_name_draft *draft, struct tk_v8_heap *heap,
				  struct tk_v8_script script)
{
	// What eval compiles has no name, unless a sourceURL comment gives it one.
	uint64_t name = tk_v8_field(heap, script.object, SCRIPT_NAME);
	if (!tk_v8_string_length(heap, name))
		name = tk_v8_field(heap, script.object, heap->layout->script_source_map_url - 8);
	struct tk_v8_reader reader;
	tk_v8_reader_of_string(&reader, heap, name);
	if (tk_v8_skip_prefix(&reader, "file://"))
		append_url_path(draft, &reader);
	else
		tk_v8_append_string(draft, TK_NAME_FILE, &reader);
}

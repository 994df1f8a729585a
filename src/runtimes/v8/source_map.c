// Copies what a script says of its source map into the table of names. A loader such as tsx
// compiles in memory, so an inline map may be in no file, and be gone when the recorder looks.
#include "base/base64_digit.h"
#include "runtimes/v8/script.h"

enum {
	MAX_COPIED_URL_UNITS = 4 << 20,
	MAX_MEDIA_TYPE_UNITS = 100,
};

// Writes JSON as a chain of names, without the text of the sources, which is most of it.
struct json_copy {
	struct tk_names *names;
	struct tk_name_draft draft;
	uint32_t last; // The chain so far.
	size_t matched;
	bool is_skipping;
	bool is_in_string;
	bool is_escaped;
};

TK_SIGSAFE static void begin_part(struct json_copy *copy)
{
	tk_name_begin(&copy->draft, TK_NAME_SOURCE_MAP, TK_SOURCE_MAP_JSON, 0);
	copy->draft.name.link = copy->last;
}

TK_SIGSAFE static void put_byte(struct json_copy *copy, char byte)
{
	if (copy->draft.name.name_size == TK_NAME_PART_BYTES) {
		copy->last = tk_names_add(copy->names, &copy->draft);
		begin_part(copy);
	}
	tk_name_append(&copy->draft, TK_NAME_TEXT, &byte, 1);
}

TK_SIGSAFE static void copy_byte(struct json_copy *copy, char byte)
{
	static const char skipped[] = "\"sourcesContent\":[";
	if (copy->is_skipping) {
		copy->is_skipping = copy->is_in_string || byte != ']';
		copy->is_in_string ^= byte == '"' && !copy->is_escaped;
		copy->is_escaped = byte == '\\' && !copy->is_escaped;
	} else if (byte != ' ') {
		copy->matched = byte == skipped[copy->matched] ? copy->matched + 1 : byte == '"';
		if (!skipped[copy->matched]) {
			put_byte(copy, byte);
			copy->matched = 0;
			copy->is_skipping = true;
		}
	}
	if (!copy->is_skipping)
		put_byte(copy, byte);
}

TK_SIGSAFE static uint32_t copy_base64(struct json_copy *copy, struct tk_v8_reader *url)
{
	begin_part(copy);
	uint32_t bits = 0, count = 0;
	while (tk_v8_reader_has_more(url) && copy->last != TK_NAME_NO_ROOM) {
		int digit = tk_base64_digit(tk_v8_take(url));
		if (digit < 0)
			break;
		bits = bits << 6 | (uint32_t)digit;
		count += 6;
		if (count >= 8)
			copy_byte(copy, (char)(bits >> (count -= 8)));
	}
	return copy->last == TK_NAME_NO_ROOM || url->failed
		       ? TK_NAME_NO_ROOM
		       : tk_names_add(copy->names, &copy->draft);
}

TK_SIGSAFE static bool skip_to_base64(struct tk_v8_reader *url)
{
	for (; url->at < MAX_MEDIA_TYPE_UNITS && tk_v8_reader_has_more(url); url->at++)
		if (tk_v8_skip_prefix(url, ";base64,"))
			return true;
	return false;
}

TK_SIGSAFE static uint32_t describe(struct tk_v8_heap *heap, struct tk_v8_script script)
{
	struct json_copy copy;
	copy.names = heap->v8->runtime.names;
	copy.last = 0;
	copy.matched = 0;
	copy.is_skipping = copy.is_in_string = copy.is_escaped = false;
	struct tk_v8_reader url;
	tk_v8_reader_of_string(
		&url, heap, tk_v8_field(heap, script.object, heap->layout->script_source_map_url));
	if (!tk_v8_skip_prefix(&url, "data:")) {
		tk_name_begin(&copy.draft, TK_NAME_SOURCE_MAP, TK_SOURCE_MAP_URL, 0);
		tk_v8_append_string(&copy.draft, TK_NAME_TEXT, &url);
		return tk_names_add(copy.names, &copy.draft);
	}
	// Half of the table is kept for the names of functions.
	bool fits = url.end <= MAX_COPIED_URL_UNITS &&
		    copy.names->used < TK_NAMES_BYTES / TK_NAME_ALIGNMENT / 2;
	uint32_t name = fits && skip_to_base64(&url) ? copy_base64(&copy, &url) : TK_NAME_NO_ROOM;
	if (name != TK_NAME_NO_ROOM)
		return name;
	tk_name_begin(&copy.draft, TK_NAME_SOURCE_MAP, TK_SOURCE_MAP_IN_SCRIPT, 0);
	return tk_names_add(copy.names, &copy.draft);
}

TK_SIGSAFE uint32_t tk_v8_source_map(struct tk_v8_heap *heap, struct tk_v8_script script)
{
	uint64_t key = tk_v8_key(TK_V8_CACHED_SOURCE_MAP, script.key, 0), name;
	if (!tk_v8_recall(heap->v8, key, &name))
		name = tk_v8_remember(heap->v8, key, describe(heap, script));
	return (uint32_t)name;
}

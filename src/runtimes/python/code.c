// Reads code objects, and caches three things: where the bytecode of the one at an address lies,
// the name of each function, and the line of each instruction.
//
// A code object may be freed, and another take its address. So the last two are kept under a
// signature of the object's fields, which is made anew for every frame.
#include "runtimes/python/code.h"

#include <string.h>

#include "base/hash.h"
#include "runtimes/python/line_table.h"
#include "runtimes/python/objects.h"

enum {
	CO_COROUTINE = 0x80,
	HEADER_BYTES = 160, // Enough for every field that is read from a copy.
	UNIT_BITS = 19,     // Of a length in instructions. The greatest stands for any more.
	MAX_UNITS = (1 << UNIT_BITS) - 1,
	FLAG_BITS = 3,
};

struct code {
	const struct tk_python_reader *reader;
	const uint8_t *header;
	uint64_t signature;
	bool is_alive;
};

TK_INLINE uint64_t bytecode_hash(const struct tk_python_site *site)
{
	return tk_hash_u64(site->code ^ (uint64_t)site->bytecode_copy << TK_ADDRESS_BITS);
}

// `bytecode` is its address in words, above its length.
TK_INLINE int64_t offset_in(const struct tk_python_layout *layout, uint64_t bytecode,
			    const struct tk_python_site *site)
{
	return layout->minor <= 10
		       ? site->instruction
		       : (int64_t)((uint64_t)site->instruction - (bytecode >> UNIT_BITS) * 8);
}

TK_INLINE bool holds(const struct tk_python_layout *layout, uint64_t bytecode,
		     const struct tk_python_site *site)
{
	int64_t offset = offset_in(layout, bytecode, site), units = bytecode & MAX_UNITS;
	return bytecode && offset >= -2 && offset <= (units == MAX_UNITS ? INT32_MAX : 2 * units);
}

TK_SIGSAFE static uint64_t find_bytecode(const struct code *code, const struct tk_python_site *site)
{
	const struct tk_python_reader *reader = code->reader;
	const struct tk_python_layout *layout = &reader->python->layout;
	if (tk_python_classify(reader, tk_python_u64(code->header, layout->object.size - 8)) !=
	    TK_PYTHON_CODE)
		return 0;
	if (layout->minor <= 10)
		return MAX_UNITS;
	uint64_t start = site->code + layout->code.bytecode;
	if (site->bytecode_copy) {
		uint64_t copies = tk_python_word(reader, site->code + layout->code.bytecode_copies);
		start = tk_python_word(reader, copies + 8 + 8 * (uint64_t)site->bytecode_copy);
	}
	uint64_t units = tk_python_u64(code->header, layout->object.size);
	return start / 8 << UNIT_BITS | TK_MIN(units, (uint64_t)MAX_UNITS);
}

TK_INLINE uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

// Before 3.12, code objects have no serial number, and their names may take the addresses of
// earlier ones too. Names are interned, so they have a hash.
TK_INLINE uint64_t mix_strings(const struct code *code, uint64_t hash)
{
	const struct tk_python_layout *layout = &code->reader->python->layout;
	uint64_t strings[] = {tk_python_u64(code->header, layout->code.name),
			      tk_python_u64(code->header, layout->code.file)};
	for (size_t i = 0; i < TK_COUNT(strings); i++) {
		uint8_t room[16];
		const uint8_t *fields =
			tk_python_view(code->reader, code->is_alive,
				       strings[i] + layout->object.size, room, sizeof room);
		if (fields)
			hash = mix(mix(hash, tk_python_u64(fields, 0)), tk_python_u64(fields, 8));
	}
	return hash;
}

TK_INLINE uint64_t sign(const struct code *code, uint64_t address)
{
	const struct tk_python_layout *layout = &code->reader->python->layout;
	const uint8_t *header = code->header;
	uint64_t hash = mix(address, tk_python_u64(header, layout->code.name));
	hash = mix(hash, tk_python_u64(header, layout->code.file));
	hash = mix(hash, tk_python_u64(header, layout->code.lines));
	hash = mix(hash, tk_python_u64(header, layout->object.size));
	hash = mix(hash, (uint32_t)tk_python_i32(header, layout->code.first_line));
	return layout->code.version
		       ? mix(hash, (uint32_t)tk_python_i32(header, layout->code.version))
		       : mix_strings(code, hash);
}

TK_INLINE bool ends_with(const char *text, size_t size, const char *end)
{
	size_t length = strlen(end);
	return size >= length && !memcmp(text + size - length, end, length);
}

// The number of the function's name, above its flags.
TK_SIGSAFE __attribute__((noinline)) static uint64_t read_function(const struct code *code)
{
	const struct tk_python_reader *reader = code->reader;
	const struct tk_python_layout *layout = &reader->python->layout;
	uint64_t name = tk_python_u64(code->header, layout->code.name);
	uint64_t file = tk_python_u64(code->header, layout->code.file);
	int32_t line = tk_python_i32(code->header, layout->code.first_line);
	struct tk_name_draft draft;
	tk_name_begin(&draft, layout->minor <= 10 ? TK_NAME_OLD_PYTHON : TK_NAME_PYTHON,
		      (uint32_t)TK_MAX(line, 0), 0);
	if (!tk_python_append_string(reader, name, &draft, TK_NAME_TEXT) ||
	    !tk_python_append_string(reader, file, &draft, TK_NAME_FILE))
		return 0;

	const char *texts = (const char *)draft.words + sizeof draft.name;
	uint64_t flags = 0;
	if (tk_python_i32(code->header, layout->code.flags) & CO_COROUTINE)
		flags |= TK_PYTHON_IS_COROUTINE;
	if (ends_with(texts, draft.name.name_size, "_bootstrap") &&
	    ends_with(texts + draft.name.name_size, draft.name.file_size, "threading.py"))
		flags |= TK_PYTHON_IS_THREAD_START;
	// From 3.13, such a frame lies under a class's __init__.
	if (name == file && !line)
		flags |= TK_PYTHON_IS_HIDDEN;
	return (uint64_t)tk_names_add(reader->python->runtime.names, &draft) << FLAG_BITS | flags;
}

TK_SIGSAFE __attribute__((noinline)) static uint32_t read_line(const struct code *code,
							       int64_t offset)
{
	enum {
		MAX_TABLE_BYTES = 64 << 20
	};
	const struct tk_python_layout *layout = &code->reader->python->layout;
	struct tk_python_line_search search = {
		layout->minor, offset, tk_python_i32(code->header, layout->code.first_line)};
	// It is a `bytes` object: its length, its hash and its contents.
	uint64_t table = tk_python_u64(code->header, layout->code.lines) + layout->object.size;
	uint8_t room[1024];
	const uint8_t *bytes = tk_python_view(code->reader, code->is_alive, table, room, 8);
	uint64_t size = bytes ? tk_python_u64(bytes, 0) : UINT64_MAX;
	if (size > MAX_TABLE_BYTES)
		return 0;
	for (uint64_t at = 0; offset >= 0 && !search.is_done;) {
		size_t piece = TK_MIN(size - at, sizeof room);
		bytes = tk_python_view(code->reader, code->is_alive, table + 16 + at, room, piece);
		if (!bytes)
			return 0;
		at += tk_python_line_search(&search, bytes, piece, at + piece == size);
	}
	return search.line > 0 && search.line <= INT32_MAX ? (uint32_t)search.line : 0;
}

TK_SIGSAFE __attribute__((noinline)) static uint64_t read_place(struct code *code, int64_t offset)
{
	struct tk_python *python = code->reader->python;
	uint64_t function = tk_python_cached(python, code->signature);
	code->is_alive &= function != 0;
	if (!function && (function = read_function(code)))
		tk_python_cache(python, code->signature, function);
	if (!function)
		return 0;
	return tk_names_frame_key(python->runtime.names, (uint32_t)(function >> FLAG_BITS),
				  read_line(code, offset), 0) |
	       (function & TK_PYTHON_PLACE_FLAGS);
}

TK_SIGSAFE uint64_t tk_python_place(const struct tk_python_reader *reader,
				    const struct tk_python_site *site, bool is_alive)
{
	struct tk_python *python = reader->python;
	const struct tk_python_layout *layout = &python->layout;
	if (!tk_python_is_address(site->code))
		return 0;
	uint64_t bytecode = tk_python_cached(python, bytecode_hash(site));
	bool is_known = holds(layout, bytecode, site);
	uint8_t room[HEADER_BYTES];
	struct code code = {reader, .is_alive = is_alive && is_known};
	code.header = tk_python_view(reader, code.is_alive, site->code, room, sizeof room);
	if (!code.header)
		return 0;
	if (!is_known) {
		bytecode = find_bytecode(&code, site);
		if (!holds(layout, bytecode, site))
			return 0;
		tk_python_cache(python, bytecode_hash(site), bytecode);
	}

	code.signature = sign(&code, site->code);
	int64_t offset = offset_in(layout, bytecode, site);
	uint64_t hash = tk_hash_add(code.signature, (uint64_t)offset);
	uint64_t place = tk_python_cached(python, hash);
	if (!place && (place = read_place(&code, offset)))
		tk_python_cache(python, hash, place);
	return place;
}

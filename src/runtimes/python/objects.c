// The layouts of strings, dictionaries and instances, through the versions.
#include "runtimes/python/objects.h"

#include <string.h>

#include "base/hash.h"

// Fields of a type object, in words after its header.
enum {
	TYPE_NAME = 1,
	TYPE_INSTANCE_SIZE = 2,
	TYPE_FLAGS = 19,
	TYPE_BASE = 30,
	TYPE_DICT_OFFSET = 34,
};

enum {
	HAS_INLINE_VALUES = 1 << 2,
	HAS_MANAGED_DICT = 1 << 4,
	MAX_BASES = 6,
	MAX_ENTRIES = 1 << 16,
	TEXT_BYTES = 32,
	PAGE_BYTES = 4096,
	TYPE_SALT = 0x7479,
};

static const struct {
	char name[TEXT_BYTES];
	enum tk_python_type type;
} known_types[] = {
	{"code", TK_PYTHON_CODE},
	{"str", TK_PYTHON_STRING},
	{"int", TK_PYTHON_INTEGER},
	{"function", TK_PYTHON_FUNCTION},
	{"method", TK_PYTHON_METHOD},
	{"builtin_function_or_method", TK_PYTHON_BUILTIN},
	{"functools.partial", TK_PYTHON_PARTIAL},
	{"generator", TK_PYTHON_GENERATOR},
	{"coroutine", TK_PYTHON_COROUTINE},
	{"async_generator", TK_PYTHON_ASYNC_GENERATOR},
	{"coroutine_wrapper", TK_PYTHON_AWAITABLE},
	{"async_generator_asend", TK_PYTHON_AWAITABLE},
	{"async_generator_athrow", TK_PYTHON_AWAITABLE},
	{"_asyncio.Task", TK_PYTHON_TASK},
	{"TaskWakeupMethWrapper", TK_PYTHON_TASK_WAKEUP},
	{"_asyncio.Future", TK_PYTHON_FUTURE},
};

static const char key_texts[TK_PYTHON_KEYS][TEXT_BYTES] = {
	[TK_PYTHON_KEY_NAME] = "_name",
	[TK_PYTHON_KEY_DATA] = "data",
	[TK_PYTHON_KEY_PARENT_TASK] = "_parent_task",
	[TK_PYTHON_KEY_TASKS_MODULE] = "asyncio.tasks",
	[TK_PYTHON_KEY_CURRENT_TASKS] = "_current_tasks",
	[TK_PYTHON_KEY_ALL_TASKS] = "_all_tasks",
	[TK_PYTHON_KEY_SCHEDULED_TASKS] = "_scheduled_tasks",
};

TK_SIGSAFE static enum tk_python_type match_type_name(const struct tk_python_reader *reader,
						      uint64_t address)
{
	char name[TEXT_BYTES] = "";
	if (!tk_python_read(reader, address, name, sizeof name))
		tk_python_read(reader, address, name,
			       TK_MIN(sizeof name, PAGE_BYTES - address % PAGE_BYTES));
	for (size_t i = 0; i < TK_COUNT(known_types); i++)
		if (!memcmp(name, known_types[i].name, strlen(known_types[i].name) + 1))
			return known_types[i].type;
	return TK_PYTHON_OTHER;
}

TK_SIGSAFE enum tk_python_type tk_python_classify(const struct tk_python_reader *reader,
						  uint64_t type)
{
	if (!tk_python_is_address(type))
		return TK_PYTHON_OTHER;
	uint64_t hash = tk_hash_add(TYPE_SALT, type);
	enum tk_python_type found = (enum tk_python_type)tk_python_cached(reader->python, hash);
	if (found)
		return found;
	found = TK_PYTHON_OTHER;
	for (unsigned i = 0; i < MAX_BASES && type && found == TK_PYTHON_OTHER; i++) {
		found = match_type_name(reader, tk_python_field(reader, type, TYPE_NAME));
		type = found == TK_PYTHON_OTHER ? tk_python_field(reader, type, TYPE_BASE) : 0;
	}
	tk_python_cache(reader->python, hash, found);
	return found;
}

TK_SIGSAFE enum tk_python_type tk_python_type_of(const struct tk_python_reader *reader,
						 uint64_t object)
{
	if (!tk_python_is_address(object))
		return TK_PYTHON_OTHER;
	return tk_python_classify(
		reader, tk_python_word(reader, object + reader->python->layout.object.size - 8));
}

struct string {
	uint64_t characters;
	uint64_t length;
	unsigned width; // Of a character, in bytes.
};

TK_SIGSAFE static bool open_string(const struct tk_python_reader *reader, uint64_t object,
				   struct string *out)
{
	enum {
		IS_COMPACT = 1 << 3,
		IS_ASCII = 1 << 4,
	};
	const struct tk_python_layout *layout = &reader->python->layout;
	size_t header = layout->object.size;
	uint8_t bytes[64];
	if (!tk_python_read(reader, object, bytes, header + 20) ||
	    tk_python_classify(reader, tk_python_u64(bytes, header - 8)) != TK_PYTHON_STRING)
		return false;
	uint32_t state = (uint32_t)tk_python_i32(bytes, header + 16) >> layout->string.kind_shift;
	*out = (struct string){.length = tk_python_u64(bytes, header), .width = state & 7};
	if (state & IS_COMPACT)
		out->characters =
			object + (state & IS_ASCII ? layout->string.ascii : layout->string.compact);
	else
		out->characters = tk_python_word(reader, object + layout->string.compact);
	return out->width == 1 || out->width == 2 || out->width == 4;
}

TK_SIGSAFE bool tk_python_append_string(const struct tk_python_reader *reader, uint64_t string,
					struct tk_name_draft *draft, enum tk_name_part part)
{
	struct string text;
	if (!open_string(reader, string, &text))
		return false;
	uint8_t bytes[256];
	size_t size = TK_MIN(text.length, (uint64_t)TK_NAME_PART_BYTES) * text.width;
	for (size_t done = 0; done < size; done += sizeof bytes) {
		size_t piece = TK_MIN(size - done, sizeof bytes);
		if (!tk_python_read(reader, text.characters + done, bytes, piece))
			return false;
		for (size_t at = 0; at < piece; at += text.width) {
			uint32_t point = 0;
			for (unsigned i = 0; i < text.width; i++)
				point |= (uint32_t)bytes[at + i] << 8 * i;
			// This is how Python keeps a byte of a path that is not UTF-8.
			if (point >= 0xdc80 && point <= 0xdcff)
				tk_name_append(draft, part, &(char){(char)point}, 1);
			else
				tk_name_append_character(draft, part, point);
		}
	}
	return true;
}

TK_SIGSAFE static bool string_equals(const struct tk_python_reader *reader, uint64_t object,
				     const char *wanted)
{
	struct string text;
	char bytes[TEXT_BYTES];
	size_t length = strlen(wanted);
	return open_string(reader, object, &text) && text.width == 1 && text.length == length &&
	       tk_python_read(reader, text.characters, bytes, length) &&
	       !memcmp(bytes, wanted, length);
}

// A table of keys has a header, an index, and then the entries: a hash, a key and a value. From
// 3.11, those whose keys are all strings leave out the hash.
TK_SIGSAFE static bool open_keys(const struct tk_python_reader *reader, uint64_t keys,
				 uint64_t values, struct tk_python_entries *out)
{
	unsigned minor = reader->python->layout.minor;
	uint8_t header[40];
	*out = (struct tk_python_entries){keys, values + (values && minor >= 13 ? 8 : 0)};
	if (!tk_python_read(reader, keys, header, sizeof header))
		return false;
	if (minor <= 10) {
		uint64_t slots = tk_python_u64(header, 8);
		out->stride = 24;
		out->first = keys + 40 + slots * (slots <= 0xff ? 1 : slots <= 0xffff ? 2 : 4) + 8;
		out->count = tk_python_u64(header, 32);
	} else {
		bool has_hashes = !header[10];
		out->stride = has_hashes ? 24 : 16;
		out->first = keys + 32 + (UINT64_C(1) << header[9] % 64) + (has_hashes ? 8 : 0);
		out->count = tk_python_u64(header, 24);
	}
	return out->count <= MAX_ENTRIES;
}

TK_SIGSAFE bool tk_python_dict_entries(const struct tk_python_reader *reader, uint64_t dict,
				       struct tk_python_entries *out)
{
	uint64_t tables[2];
	return dict &&
	       tk_python_read(reader, dict + reader->python->layout.object.size + 16, tables,
			      sizeof tables) &&
	       open_keys(reader, tables[0], tables[1], out);
}

TK_SIGSAFE uint64_t tk_python_entry_value(const struct tk_python_reader *reader,
					  const struct tk_python_entries *entries, uint64_t index)
{
	return tk_python_word(reader, entries->values
					      ? entries->values + 8 * index
					      : entries->first + entries->stride * index + 8);
}

// With a `string`, it compares addresses, and otherwise text.
TK_SIGSAFE static uint64_t search_entries(const struct tk_python_reader *reader,
					  const struct tk_python_entries *entries, uint64_t start,
					  enum tk_python_key key, uint64_t string)
{
	enum {
		AT_ONCE = 16
	};
	uint8_t bytes[24 * AT_ONCE];
	for (; start < entries->count; start += AT_ONCE) {
		uint64_t count = TK_MIN(entries->count - start, (uint64_t)AT_ONCE);
		if (!tk_python_read(reader, entries->first + entries->stride * start, bytes,
				    entries->stride * (count - 1) + 8))
			break;
		for (uint64_t i = 0; i < count; i++) {
			uint64_t found = tk_python_u64(bytes, entries->stride * i);
			if (string ? found != string
				   : !string_equals(reader, found, key_texts[key]))
				continue;
			reader->python->keys[key] = found;
			return tk_python_entry_value(reader, entries, start + i);
		}
	}
	return 0;
}

// Names are interned, so the string that matched the last time nearly always does again.
TK_SIGSAFE uint64_t tk_python_entries_find(const struct tk_python_reader *reader,
					   const struct tk_python_entries *entries, uint64_t start,
					   enum tk_python_key key)
{
	uint64_t string = reader->python->keys[key];
	uint64_t value = string ? search_entries(reader, entries, start, key, string) : 0;
	return value ? value : search_entries(reader, entries, start, key, 0);
}

TK_SIGSAFE uint64_t tk_python_dict_find(const struct tk_python_reader *reader, uint64_t dict,
					enum tk_python_key key)
{
	struct tk_python_entries entries;
	return tk_python_dict_entries(reader, dict, &entries)
		       ? tk_python_entries_find(reader, &entries, 0, key)
		       : 0;
}

// From 3.11, an instance has a dictionary only if something asks for it. Until then it has only
// values, which go with keys that its class keeps.
TK_SIGSAFE static uint64_t find_managed_values(const struct tk_python_reader *reader,
					       uint64_t object, uint64_t type, uint64_t flags,
					       uint64_t *dict)
{
	const struct tk_python_layout *layout = &reader->python->layout;
	*dict = tk_python_word(reader, object - (layout->free_threaded ? 8 : 24));
	if (layout->minor == 11)
		return tk_python_word(reader, object - 32);
	if (layout->minor == 12)
		return *dict & 1 ? *dict + 1 : 0;
	if (!(flags & HAS_INLINE_VALUES))
		return 0;
	uint64_t values = object + tk_python_field(reader, type, TYPE_INSTANCE_SIZE);
	bool are_valid = tk_python_word(reader, values) >> 24 & 0xff;
	return are_valid ? values : 0;
}

TK_SIGSAFE uint64_t tk_python_attribute(const struct tk_python_reader *reader, uint64_t object,
					enum tk_python_key key)
{
	const struct tk_python_layout *layout = &reader->python->layout;
	if (!tk_python_is_address(object))
		return 0;
	uint64_t type = tk_python_word(reader, object + layout->object.size - 8), dict = 0;
	uint64_t flags = layout->minor >= 11 ? tk_python_field(reader, type, TYPE_FLAGS) : 0;
	if (flags & HAS_MANAGED_DICT) {
		uint64_t values = find_managed_values(reader, object, type, flags, &dict);
		struct tk_python_entries entries;
		if (values)
			return open_keys(reader,
					 tk_python_word(reader, type + layout->type.shared_keys),
					 values, &entries)
				       ? tk_python_entries_find(reader, &entries, 0, key)
				       : 0;
	} else {
		int64_t offset = (int64_t)tk_python_field(reader, type, TYPE_DICT_OFFSET);
		dict = offset > 0 ? tk_python_word(reader, object + (uint64_t)offset) : 0;
	}
	return tk_python_dict_find(reader, dict, key);
}

TK_SIGSAFE uint64_t tk_python_tuple_item(const struct tk_python_reader *reader, uint64_t tuple,
					 uint64_t index)
{
	// 3.14 keeps a tuple's hash before its items.
	return tk_python_field(reader, tuple, (reader->python->layout.minor >= 14 ? 2 : 1) + index);
}

// Keeps each name once, in a hash table that threads and signal handlers share without a lock.
#include "runtimes/names.h"

#include <string.h>

#include "base/hash.h"

enum {
	MAX_PROBES = 64,
	NUMBER_BITS = 22, // A bucket holds a name's number, and above it some bits of its hash.
	WORD = TK_NAME_ALIGNMENT,
	CAPACITY = TK_NAMES_BYTES / WORD,
};

TK_INLINE size_t size_of_texts(const struct tk_name *name)
{
	return (size_t)name->name_size + name->file_size + name->library_size;
}

TK_SIGSAFE void tk_name_begin(struct tk_name_draft *draft, enum tk_name_kind kind, uint32_t line,
			      uint32_t column)
{
	draft->name = (struct tk_name){.kind = (uint16_t)kind, .line = line, .column = column};
}

TK_SIGSAFE char *tk_name_extend(struct tk_name_draft *draft, enum tk_name_part part, size_t *size)
{
	struct tk_name *name = &draft->name;
	uint16_t *used = part == TK_NAME_TEXT   ? &name->name_size
			 : part == TK_NAME_FILE ? &name->file_size
						: &name->library_size;
	char *end = (char *)draft->words + sizeof *name + size_of_texts(name);
	*size = TK_MIN(*size, (size_t)TK_NAME_PART_BYTES - *used);
	*used += (uint16_t)*size;
	return end;
}

TK_SIGSAFE void tk_name_append(struct tk_name_draft *draft, enum tk_name_part part,
			       const char *text, size_t size)
{
	char *end = tk_name_extend(draft, part, &size);
	memcpy(end, text, size);
}

TK_SIGSAFE void tk_name_append_string(struct tk_name_draft *draft, enum tk_name_part part,
				      const char *text)
{
	tk_name_append(draft, part, text, strnlen(text, TK_NAME_PART_BYTES));
}

TK_SIGSAFE void tk_name_append_character(struct tk_name_draft *draft, enum tk_name_part part,
					 uint32_t point)
{
	if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
		point = 0xfffd;
	unsigned trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	char bytes[4] = {(char)(trailing ? 0xff80U >> trailing | point >> 6 * trailing : point)};
	for (unsigned i = 1; i <= trailing; i++)
		bytes[i] = (char)(0x80 | (point >> 6 * (trailing - i) & 0x3f));
	tk_name_append(draft, part, bytes, 1 + trailing);
}

// Two threads may add one name at once. It then has two numbers, which does no harm.
TK_SIGSAFE uint32_t tk_names_add(struct tk_names *names, struct tk_name_draft *draft)
{
	size_t size = sizeof draft->name + size_of_texts(&draft->name);
	memset((char *)draft->words + size, 0, WORD);
	uint32_t count = (uint32_t)(size + WORD - 1) / WORD;
	size = (size_t)count * WORD;
	uint64_t hash = 0;
	for (uint32_t i = 0; i < count; i++)
		hash = tk_hash_add(hash, draft->words[i]);

	uint32_t tag = (uint32_t)(hash >> 32) >> NUMBER_BITS << NUMBER_BITS;
	for (uint64_t probe = hash; probe - hash < MAX_PROBES; probe++) {
		_Atomic uint32_t *bucket = &names->buckets[probe % TK_NAME_BUCKETS];
		uint32_t entry = atomic_load_explicit(bucket, memory_order_acquire);
		uint32_t number = entry ^ tag;
		if (entry && number <= CAPACITY - count &&
		    !memcmp(names->table + number, draft->words, size))
			return number;
		if (entry)
			continue;
		if (names->used >= CAPACITY)
			break;
		number = TK_FIXED_NAMES + atomic_fetch_add(&names->used, count);
		if (number > CAPACITY - count)
			break;
		memcpy(names->table + number, draft->words, size);
		atomic_compare_exchange_strong(bucket, &entry, tag | number);
		return number;
	}
	return TK_NAME_NO_ROOM;
}

TK_SIGSAFE __attribute__((noinline)) uint32_t tk_names_add_plain(struct tk_names *names,
								 enum tk_name_kind kind,
								 const char *text,
								 const char *library)
{
	struct tk_name_draft draft;
	tk_name_begin(&draft, kind, 0, 0);
	tk_name_append_string(&draft, TK_NAME_TEXT, text);
	tk_name_append_string(&draft, TK_NAME_LIBRARY, library);
	return tk_names_add(names, &draft);
}

TK_SIGSAFE __attribute__((noinline)) static uint32_t
add_place(struct tk_names *names, uint32_t function, uint32_t line, uint32_t column)
{
	struct tk_name_draft draft;
	tk_name_begin(&draft, TK_NAME_PLACE, line, column);
	draft.name.function = function;
	uint32_t place = tk_names_add(names, &draft);
	return place == TK_NAME_NO_ROOM ? function : place;
}

TK_SIGSAFE uint64_t tk_names_frame_key(struct tk_names *names, uint32_t function, uint32_t line,
				       uint32_t column)
{
	if (column || line >> TK_MANAGED_LINE_BITS)
		return tk_managed_key(add_place(names, function, line, column), 0, 0);
	return tk_managed_key(function, line, 0);
}

TK_SIGSAFE const char *tk_names_read(const uint64_t *table, uint64_t number, struct tk_name *out)
{
	*out = (struct tk_name){0};
	if (!table || number < TK_FIXED_NAMES || number > CAPACITY - sizeof *out / WORD)
		return NULL;
	memcpy(out, table + number, sizeof *out);
	size_t texts_at = number * WORD + sizeof *out;
	if (out->kind && texts_at + size_of_texts(out) <= TK_NAMES_BYTES)
		return (const char *)table + texts_at;
	*out = (struct tk_name){0};
	return NULL;
}

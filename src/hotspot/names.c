// Reads a method's names and lines from its class's metadata, and keeps each name once.
#include "hotspot/names.h"

#include <string.h>

#include "base/hash.h"

enum {
	HAS_LINE_TABLE = 1,
	MAX_PROBES = 64,
	NAME_BITS = 22, // A bucket holds a name's number, and above it some bits of its hash.
	WORD = TK_JAVA_NAME_ALIGNMENT,
};

union draft {
	struct tk_java_name name;
	uint64_t words[(sizeof(struct tk_java_name) + 3 * TK_JAVA_PART_BYTES) / WORD + 1];
};

TK_INLINE bool is_same(const uint64_t *a, const uint64_t *b, uint32_t count)
{
	while (count && a[count - 1] == b[count - 1])
		count--;
	return !count;
}

// Two threads may add one name at once. It then has two numbers, which does no harm.
TK_SIGSAFE static uint32_t intern(struct tk_hotspot *vm, union draft *draft)
{
	struct tk_java_name *name = &draft->name;
	size_t size = (size_t)name->class_size + name->method_size + name->file_size;
	memset(name->texts + size, 0, WORD);
	uint32_t count = (uint32_t)(sizeof *name + size + WORD - 1) / WORD;
	uint64_t hash = 0;
	for (uint32_t i = 0; i < count; i++)
		hash = tk_hash_add(hash, draft->words[i]);

	const uint32_t capacity = TK_JAVA_NAMES_BYTES / WORD;
	uint64_t *table = vm->names->table;
	uint32_t tag = (uint32_t)(hash >> 32) >> NAME_BITS << NAME_BITS;
	for (uint64_t probe = hash; probe - hash < MAX_PROBES; probe++) {
		_Atomic uint32_t *bucket = &vm->names->buckets[probe % TK_VM_NAME_BUCKETS];
		uint32_t entry = atomic_load_explicit(bucket, memory_order_acquire);
		uint32_t number = entry ^ tag;
		if (entry && number <= capacity - count &&
		    is_same(table + number, draft->words, count))
			return number;
		if (entry)
			continue;
		if (vm->names->used >= capacity)
			break;
		number = TK_JAVA_FIXED_NAMES + atomic_fetch_add(&vm->names->used, count);
		if (number > capacity - count)
			break;
		memcpy(table + number, draft->words, (size_t)count * WORD);
		atomic_compare_exchange_strong(bucket, &entry, tag | number);
		return number;
	}
	return TK_JAVA_NO_ROOM;
}

struct symbols {
	uint64_t body;
	uint64_t pool;
	uint64_t class_name;
	uint64_t method_name;
};

// A method that the VM makes up has a tiny pool, with the index of another pool's source file.
TK_INLINE uint64_t pool_symbol(struct tk_hotspot *vm, uint64_t pool, uint64_t index)
{
	bool exists = index && index < (uint32_t)tk_vm_int(vm, pool + vm->layout.pool_length);
	return exists ? tk_vm_word(vm, pool + vm->layout.pool_bytes + 8 * index) : 0;
}

TK_INLINE struct symbols find_symbols(struct tk_hotspot *vm, uint64_t method)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t body = tk_vm_word(vm, method + layout->method_body);
	uint64_t pool = tk_vm_word(vm, body + layout->body_pool);
	uint64_t class = tk_vm_word(vm, pool + layout->pool_class);
	return (struct symbols){
		.body = body,
		.pool = pool,
		.class_name = class ? tk_vm_word(vm, class + layout->class_name) : 0,
		.method_name = pool_symbol(vm, pool, tk_vm_short(vm, body + layout->body_name)),
	};
}

// A symbol begins with a count of references, a random hash and its length.
TK_INLINE uint64_t symbol_stamp(struct tk_hotspot *vm, uint64_t symbol)
{
	return symbol ? symbol ^ tk_vm_word(vm, symbol) >> 16 << 16 : 0;
}

TK_SIGSAFE uint64_t tk_method_stamp(struct tk_hotspot *vm, uint64_t method)
{
	struct symbols symbols = find_symbols(vm, method);
	return symbol_stamp(vm, symbols.class_name) * 31 + symbols.method_name +
	       (symbols.pool << 20);
}

TK_SIGSAFE static uint16_t copy_symbol(struct tk_hotspot *vm, uint64_t symbol, char *out)
{
	if (!symbol)
		return 0;
	uint16_t size = TK_MIN(tk_vm_short(vm, symbol + vm->layout.symbol_length),
			       (uint16_t)TK_JAVA_PART_BYTES);
	tk_vm_copy(vm, symbol + vm->layout.symbol_text, out, size);
	return size;
}

TK_INLINE bool has_prefix(const char *text, size_t size, const char *prefix)
{
	size_t at = 0;
	while (prefix[at] && at < size && text[at] == prefix[at])
		at++;
	return !prefix[at];
}

// A hidden class, such as a lambda's, ends in a number and an address that differ from run to run.
TK_SIGSAFE static uint16_t lasting_size(const char *class_name, uint16_t size)
{
	for (uint16_t at = 1; at < size; at++) {
		if (has_prefix(class_name + at, size - at, "$$Lambda"))
			return at + sizeof "$$Lambda" - 1;
		if (has_prefix(class_name + at, size - at, "+0x"))
			return at;
	}
	return size;
}

TK_INLINE int32_t read_signed(struct tk_hotspot *vm, uint64_t *address)
{
	uint32_t folded = tk_vm_compressed(vm, address);
	return (int32_t)(folded >> 1 ^ -(folded & 1));
}

// The table follows the bytecodes. Each entry is a step in index and in line, in no certain order.
TK_SIGSAFE static uint16_t find_line(struct tk_hotspot *vm, uint64_t body, int64_t index,
				     uint16_t *first_line)
{
	enum {
		LONG_ENTRY = 0xff
	};
	const struct tk_hotspot_layout *layout = &vm->layout;
	*first_line = 0;
	if (!(tk_vm_byte(vm, body + layout->body_flags) & HAS_LINE_TABLE))
		return 0;
	uint64_t at = body + layout->body_bytes + tk_vm_short(vm, body + layout->body_code_size);
	int64_t start = 0, line = 0, best_start = -1, best_line = 0;
	uint8_t entry;
	for (unsigned i = 0; i < UINT16_MAX && (entry = tk_vm_byte(vm, at++)); i++) {
		start += entry == LONG_ENTRY ? read_signed(vm, &at) : entry >> 3;
		line += entry == LONG_ENTRY ? read_signed(vm, &at) : entry & 7;
		if (!i)
			*first_line = (uint16_t)line;
		if (start <= index && start > best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return best_start < 0 ? *first_line : (uint16_t)best_line;
}

TK_SIGSAFE uint64_t tk_method_code(struct tk_hotspot *vm, uint64_t method, int64_t index,
				   unsigned inline_depth)
{
	struct symbols symbols = find_symbols(vm, method);
	uint64_t file = pool_symbol(vm, symbols.pool,
				    tk_vm_short(vm, symbols.pool + vm->layout.pool_source_file));
	union draft draft;
	struct tk_java_name *name = &draft.name;
	name->class_size =
		lasting_size(name->texts, copy_symbol(vm, symbols.class_name, name->texts));
	name->method_size = copy_symbol(vm, symbols.method_name, name->texts + name->class_size);
	name->file_size = copy_symbol(vm, file, name->texts + name->class_size + name->method_size);
	uint16_t line = find_line(vm, symbols.body, index, &name->line);
	return tk_java_code(intern(vm, &draft), line, inline_depth);
}

TK_SIGSAFE uint32_t tk_stub_name(struct tk_hotspot *vm, const char *text)
{
	union draft draft;
	draft.words[0] = 0;
	struct tk_java_name *name = &draft.name;
	while (name->method_size < TK_JAVA_PART_BYTES &&
	       (name->texts[name->method_size] = text[name->method_size]))
		name->method_size++;
	return name->method_size ? intern(vm, &draft) : TK_JAVA_STUB;
}

void tk_stub_add(struct tk_hotspot *vm, const char *name, uint64_t start, uint32_t size)
{
	uint32_t count = vm->stub_count;
	if (count == TK_VM_MAX_STUBS)
		return;
	vm->stubs[count] = (struct tk_named_stub){start, size, tk_stub_name(vm, name)};
	vm->stub_count = count + 1;
}

TK_SIGSAFE uint32_t tk_stub_at(struct tk_hotspot *vm, uint64_t address)
{
	const struct tk_named_stub *end = vm->stubs + vm->stub_count, *best = NULL;
	for (const struct tk_named_stub *stub = vm->stubs; stub < end; stub++)
		if (address - stub->start < stub->size && (!best || stub->size < best->size))
			best = stub;
	return best ? best->name : TK_JAVA_NO_NAME;
}

// What every runtime needs: the symbols that its binary exports, and text for its warnings.
#include "runtimes/runtime.h"

#include <string.h>

enum {
	MAX_DYNAMIC_ENTRIES = 1024,
	MAX_CHAIN = 1024,
	MAX_SYMBOL_BYTES = 256,
};

// A binary's table of dynamic symbols.
struct exports {
	struct tk_process_memory *memory;
	const struct tk_runtime_binary *binary;
	uint64_t symbols;
	uint64_t names;
	uint64_t names_size;
	uint64_t gnu_hash;
	uint64_t old_hash;
	uint64_t *size; // Gets that of the symbol that is found.
};

TK_SIGSAFE void tk_runtime_binary_describe(struct tk_runtime_binary *binary,
					   const Elf64_Phdr *headers, size_t count, uint64_t bias)
{
	*binary = (struct tk_runtime_binary){
		.start = UINT64_MAX, .bias = bias, .image_start = UINT64_MAX};
	for (size_t i = 0; i < count; i++) {
		uint64_t start = bias + headers[i].p_vaddr, end = start + headers[i].p_memsz;
		if (headers[i].p_type == PT_DYNAMIC)
			binary->dynamic = start;
		if (headers[i].p_type == PT_GNU_EH_FRAME)
			binary->eh_frame_hdr = start;
		if (headers[i].p_type != PT_LOAD)
			continue;
		binary->image_start = TK_MIN(binary->image_start, start);
		binary->image_end = TK_MAX(binary->image_end, end);
		if (headers[i].p_flags & PF_X) {
			binary->start = TK_MIN(binary->start, start);
			binary->end = TK_MAX(binary->end, end);
		}
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t start = bias + headers[i].p_vaddr;
		if (headers[i].p_type == PT_LOAD &&
		    binary->eh_frame_hdr - start < headers[i].p_filesz) {
			binary->constants_start = start;
			binary->constants_end = start + headers[i].p_filesz;
		}
	}
}

// Gives zeros for anything outside the binary.
TK_SIGSAFE static void load(const struct exports *exports, uint64_t address, void *out, size_t size)
{
	const struct tk_runtime_binary *binary = exports->binary;
	if (address < binary->image_start || address > binary->image_end ||
	    size > binary->image_end - address)
		memset(out, 0, size);
	else if (exports->memory->is_own)
		memcpy(out, (const void *)address, size);
	else
		exports->memory->read(exports->memory, address, out, size);
}

TK_INLINE uint32_t load_u32(const struct exports *exports, uint64_t array, uint64_t index)
{
	uint32_t value;
	load(exports, array + 4 * index, &value, sizeof value);
	return value;
}

TK_SIGSAFE static void read_dynamic(struct exports *exports)
{
	uint64_t bias = exports->binary->bias, start = exports->binary->dynamic;
	for (uint64_t i = 0; start && i < MAX_DYNAMIC_ENTRIES; i++) {
		Elf64_Dyn entry;
		load(exports, start + i * sizeof entry, &entry, sizeof entry);
		// glibc's loader adds the bias to these in place; others do not.
		uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < bias ? bias : 0);
		if (entry.d_tag == DT_NULL)
			return;
		if (entry.d_tag == DT_SYMTAB)
			exports->symbols = address;
		else if (entry.d_tag == DT_STRTAB)
			exports->names = address;
		else if (entry.d_tag == DT_STRSZ)
			exports->names_size = entry.d_un.d_val;
		else if (entry.d_tag == DT_GNU_HASH)
			exports->gnu_hash = address;
		else if (entry.d_tag == DT_HASH)
			exports->old_hash = address;
	}
}

// The address of the symbol at `index`, if it is defined and has this name.
TK_SIGSAFE static uint64_t match(const struct exports *exports, uint64_t index, const char *name)
{
	Elf64_Sym symbol;
	char found[MAX_SYMBOL_BYTES];
	size_t size = strlen(name) + 1;
	load(exports, exports->symbols + index * sizeof symbol, &symbol, sizeof symbol);
	if (symbol.st_shndx == SHN_UNDEF || size > sizeof found ||
	    symbol.st_name + size > exports->names_size)
		return 0;
	load(exports, exports->names + symbol.st_name, found, size);
	if (memcmp(found, name, size) != 0)
		return 0;
	*exports->size = symbol.st_size;
	return exports->binary->bias + symbol.st_value;
}

TK_SIGSAFE static uint64_t search_gnu_hash(const struct exports *exports, const char *name)
{
	struct {
		uint32_t bucket_count, first_symbol, filter_words, filter_shift;
	} header;
	load(exports, exports->gnu_hash, &header, sizeof header);
	uint32_t hash = 5381;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	uint64_t buckets = exports->gnu_hash + sizeof header + 8 * (uint64_t)header.filter_words;
	uint64_t chains = buckets + 4 * (uint64_t)header.bucket_count;
	uint64_t first =
		header.bucket_count ? load_u32(exports, buckets, hash % header.bucket_count) : 0;
	if (!first || first < header.first_symbol)
		return 0;
	// An entry is its symbol's hash, with the lowest bit set at the end of a chain.
	for (uint64_t index = first; index < first + MAX_CHAIN; index++) {
		uint32_t entry = load_u32(exports, chains, index - header.first_symbol);
		uint64_t address = (entry ^ hash) >> 1 ? 0 : match(exports, index, name);
		if (address || entry & 1)
			return address;
	}
	return 0;
}

TK_SIGSAFE static uint64_t search_old_hash(const struct exports *exports, const char *name)
{
	uint32_t hash = 0;
	for (const char *at = name; *at; at++) {
		hash = (hash << 4) + (uint8_t)*at;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	uint64_t table = exports->old_hash, bucket_count = load_u32(exports, table, 0), address = 0;
	uint64_t index = bucket_count ? load_u32(exports, table, 2 + hash % bucket_count) : 0;
	for (int i = 0; index && i < MAX_CHAIN && !(address = match(exports, index, name)); i++)
		index = load_u32(exports, table, 2 + bucket_count + index);
	return address;
}

TK_SIGSAFE uint64_t tk_exported_symbol(struct tk_process_memory *memory,
				       const struct tk_runtime_binary *binary, const char *name)
{
	return tk_exported_symbol_with_size(memory, binary, name, &(uint64_t){0});
}

TK_SIGSAFE uint64_t tk_exported_symbol_with_size(struct tk_process_memory *memory,
						 const struct tk_runtime_binary *binary,
						 const char *name, uint64_t *size)
{
	struct exports exports = {memory, binary, .size = size};
	*size = 0;
	read_dynamic(&exports);
	if (!exports.symbols || !exports.names)
		return 0;
	return exports.gnu_hash   ? search_gnu_hash(&exports, name)
	       : exports.old_hash ? search_old_hash(&exports, name)
				  : 0;
}

TK_SIGSAFE void tk_runtime_append(char *buffer, size_t size, const char *text)
{
	size_t used = strnlen(buffer, size - 1), added = strnlen(text, size - 1 - used);
	memcpy(buffer + used, text, added);
	buffer[used + added] = 0;
}

TK_SIGSAFE void tk_runtime_append_number(char *buffer, size_t size, uint64_t number)
{
	char digits[24], *at = digits + sizeof digits;
	*--at = 0;
	do
		*--at = (char)('0' + number % 10);
	while (number /= 10);
	tk_runtime_append(buffer, size, at);
}

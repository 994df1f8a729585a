// Reads .gopclntab. An external linker merges it into other sections, so it is found as Go's
// runtime finds it: through runtime.moduledata, which also says where inlined calls are listed.
#include "symbols/go_table.h"

#include <gelf.h>

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/search.h"
#include "symbols/go_table_internal.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

// Word offsets in runtime.moduledata. A slice takes three: address, length and capacity.
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_FUNCTIONS = 13,
	MODULE_TEXT = 22,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,
	MODULE_WORDS = 41,
};

enum {
	FLAG_OUTERMOST = 1,
	FLAG_SWITCHES_STACK = 2,
	INLINE_INDEX_TABLE = 2,
	INLINE_TREE_DATA = 3,
	MOST_INLINE_DEPTH = 64,
};

struct tk_go_table {
	uint8_t *bytes; // A zero follows them.
	size_t size;
	bool since_1_20;
	uint8_t instruction_bytes;
	uint64_t text;
	uint64_t function_data; // An offset in the file; 0 if unknown.
	uint64_t function_count;
	// Offsets in `bytes`.
	uint64_t names, units, files, values, functions;

	struct tk_source_function answers[MOST_INLINE_DEPTH];
};

struct function {
	uint64_t start;
	uint64_t end;
	uint32_t name;
	uint32_t frame_sizes, files, lines, inline_indexes; // Offsets in `values`; 0 if absent.
	uint32_t unit;
	uint32_t first_line;
	uint32_t inline_tree; // From `function_data`; UINT32_MAX if absent.
	uint8_t flags;
};

// The offset in the file of `size` bytes at an address, or 0.
static uint64_t file_offset(Elf *elf, uint64_t address, uint64_t size)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t into = address - segment.p_vaddr;
		if (segment.p_type == PT_LOAD && into < segment.p_filesz &&
		    size <= segment.p_filesz - into)
			return segment.p_offset + into;
	}
	return 0;
}

static bool read_at(int fd, uint64_t offset, void *out, size_t size)
{
	return offset && pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

// Some linkers leave a position-independent program's pointers zero in the file.
static void relocate(Elf *elf, uint64_t address, uint64_t *words, size_t count)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Rela entry;
		for (int i = 0; gelf_getrela(data, i, &entry); i++) {
			uint64_t index = (entry.r_offset - address) / 8;
			if (!GELF_R_SYM(entry.r_info) && index < count && !words[index])
				words[index] = (uint64_t)entry.r_addend;
		}
	}
}

static struct tk_go_table *read_table(Elf *elf, int fd, const uint64_t *module)
{
	uint64_t start = module[MODULE_HEADER];
	uint64_t size = module[MODULE_FUNCTIONS] + module[MODULE_FUNCTIONS + 1] - start;
	if (module[MODULE_NAMES] - start - 64 > 64 || size > INT32_MAX)
		return NULL;
	uint64_t offset = file_offset(elf, start, size);
	uint32_t magic;
	if (!read_at(fd, offset, &magic, sizeof magic) ||
	    (magic != MAGIC_1_18 && magic != MAGIC_1_20))
		return NULL;
	TK_AUTO(free) uint8_t *bytes = TK_NEW(uint8_t, size + 1);
	if (!read_at(fd, offset, bytes, size))
		return NULL;

	struct tk_go_table *table = TK_NEW(struct tk_go_table, 1);
	table->since_1_20 = magic == MAGIC_1_20;
	table->text = module[MODULE_TEXT];
	table->function_data = file_offset(
		elf,
		module[table->since_1_20 ? MODULE_FUNCTION_DATA_1_20 : MODULE_FUNCTION_DATA_1_18],
		1);
	struct tk_cursor in = tk_cursor_over(bytes, size);
	tk_cursor_bytes(&in, 6);
	table->instruction_bytes = tk_cursor_u8(&in);
	tk_cursor_u8(&in);
	table->function_count = (uint32_t)tk_cursor_u64(&in);
	tk_cursor_bytes(&in, 16);
	table->names = tk_cursor_u64(&in);
	table->units = tk_cursor_u64(&in);
	table->files = tk_cursor_u64(&in);
	table->values = tk_cursor_u64(&in);
	table->functions = tk_cursor_u64(&in);
	table->bytes = TK_TAKE(bytes);
	table->size = size;
	return table;
}

static struct tk_go_table *search_section(Elf *elf, int fd, Elf_Scn *section, uint64_t address)
{
	Elf_Data *data = elf_rawdata(section, NULL);
	size_t count = data && data->d_buf ? data->d_size / 8 : 0;
	if (!count)
		return NULL;
	TK_AUTO(free) uint64_t *words = memcpy(TK_NEW(uint64_t, count), data->d_buf, 8 * count);
	relocate(elf, address, words, count);
	struct tk_go_table *table = NULL;
	for (size_t i = 0; !table && i + MODULE_WORDS <= count; i++)
		table = read_table(elf, fd, words + i);
	return table;
}

struct tk_go_table *tk_go_table_read(int fd)
{
	elf_version(EV_CURRENT);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	size_t names;
	struct tk_go_table *table = NULL;
	if (gelf_getclass(elf) == ELFCLASS64 && !elf_getshdrstrndx(elf, &names)) {
		for (Elf_Scn *section = NULL; !table && (section = elf_nextscn(elf, section));) {
			GElf_Shdr header;
			const char *name = gelf_getshdr(section, &header)
						   ? elf_strptr(elf, names, header.sh_name)
						   : NULL;
			if (name && (!strcmp(name, ".go.module") || !strcmp(name, ".noptrdata")))
				table = search_section(elf, fd, section, header.sh_addr);
		}
	}
	elf_end(elf);
	return table;
}

void tk_go_table_destroy(struct tk_go_table *table)
{
	if (table)
		free(table->bytes);
	free(table);
}

static struct tk_cursor cursor_at(const struct tk_go_table *table, uint64_t offset)
{
	struct tk_cursor in = tk_cursor_over(table->bytes, table->size);
	tk_cursor_bytes(&in, offset);
	return in;
}

static uint32_t u32_at(const struct tk_go_table *table, uint64_t offset)
{
	struct tk_cursor in = cursor_at(table, offset);
	return tk_cursor_u32(&in);
}

static const char *text_at(const struct tk_go_table *table, uint64_t offset)
{
	return offset < table->size && table->bytes[offset] ? (char *)table->bytes + offset : NULL;
}

// The `index`th of `count` numbers, all of which it steps over.
static uint32_t pick(struct tk_cursor *in, uint32_t count, uint32_t index, uint32_t otherwise)
{
	struct tk_cursor list = tk_cursor_take(in, 4 * (uint64_t)count);
	tk_cursor_bytes(&list, 4 * (uint64_t)index);
	uint32_t value = tk_cursor_u32(&list);
	return list.failed ? otherwise : value;
}

// `functions` starts with pairs, by address: a function's start, and where it is described.
static bool find_function(const struct tk_go_table *table, uint64_t address, struct function *out)
{
	uint64_t low =
		TK_LOWER_BOUND(i, table->function_count + 1,
			       table->text + u32_at(table, table->functions + 8 * i) <= address);
	if (!low || low > table->function_count)
		return false;
	uint64_t pair = table->functions + 8 * (low - 1);
	struct tk_cursor in = cursor_at(table, table->functions + u32_at(table, pair + 4));
	out->start = table->text + tk_cursor_u32(&in);
	out->end = table->text + u32_at(table, pair + 8);
	out->name = tk_cursor_u32(&in);
	tk_cursor_bytes(&in, 8);
	out->frame_sizes = tk_cursor_u32(&in);
	out->files = tk_cursor_u32(&in);
	out->lines = tk_cursor_u32(&in);
	uint32_t table_count = tk_cursor_u32(&in);
	out->unit = tk_cursor_u32(&in);
	out->first_line = table->since_1_20 ? tk_cursor_u32(&in) : 0;
	tk_cursor_u8(&in);
	out->flags = tk_cursor_u8(&in);
	tk_cursor_u8(&in);
	uint8_t data_count = tk_cursor_u8(&in);
	out->inline_indexes = pick(&in, table_count, INLINE_INDEX_TABLE, 0);
	out->inline_tree = pick(&in, data_count, INLINE_TREE_DATA, UINT32_MAX);
	// C code that Go's own linker laid out is listed too, but has no tables.
	return !in.failed && out->frame_sizes && text_at(table, table->names + out->name);
}

// A function's values are runs: how the value changes, then for how many instructions. -1 is none.
static int32_t value_at(const struct tk_go_table *table, const struct function *function,
			uint32_t runs, uint64_t address)
{
	struct tk_cursor in = cursor_at(table, table->values + runs);
	uint32_t value = UINT32_MAX;
	for (uint64_t at = function->start; runs;) {
		uint32_t change = (uint32_t)tk_cursor_uleb(&in);
		if (in.failed || (!change && at != function->start))
			break;
		value += change >> 1 ^ -(change & 1);
		at += tk_cursor_uleb(&in) * table->instruction_bytes;
		if (address < at)
			return (int32_t)value;
	}
	return -1;
}

bool tk_go_table_find(const struct tk_go_table *table, uint64_t address, struct tk_go_function *out)
{
	struct function function;
	if (!find_function(table, address, &function))
		return false;
	int32_t frame_bytes = value_at(table, &function, function.frame_sizes, address);
	*out = (struct tk_go_function){
		.name = text_at(table, table->names + function.name),
		.start = function.start,
		.end = function.end,
		.frame_bytes = (uint32_t)frame_bytes,
		.outermost = function.flags & FLAG_OUTERMOST,
		.switches_stack = function.flags & FLAG_SWITCHES_STACK,
	};
	return frame_bytes >= 0;
}

static const char *file_at(const struct tk_go_table *table, const struct function *function,
			   uint64_t address)
{
	int32_t number = value_at(table, function, function->files, address);
	uint64_t entry = table->units + 4 * ((uint64_t)function->unit + (uint32_t)number);
	return number < 0 ? NULL : text_at(table, table->files + u32_at(table, entry));
}

// If `*address` is in an inlined call, it describes the callee, and moves to the place of the call.
static bool leave_inlined(const struct tk_go_table *table, int fd, const struct function *function,
			  uint64_t *address, struct tk_source_function *callee)
{
	int32_t index = value_at(table, function, function->inline_indexes, *address);
	uint32_t entry[5];
	size_t size = table->since_1_20 ? 16 : 20;
	if (index < 0 || !table->function_data || function->inline_tree == UINT32_MAX ||
	    !read_at(fd, table->function_data + function->inline_tree + (size_t)index * size, entry,
		     size))
		return false;
	uint64_t name = table->names + entry[table->since_1_20 ? 1 : 3];
	uint64_t call = function->start + entry[table->since_1_20 ? 2 : 4];
	if (name <= table->names || !text_at(table, name) || table->bytes[name - 1] ||
	    call >= function->end)
		return false;
	callee->name = text_at(table, name);
	callee->line = table->since_1_20 ? entry[3] : 0;
	*address = call;
	return true;
}

void tk_go_table_resolve(struct tk_go_table *table, int fd, uint64_t address, tk_call_list *calls)
{
	struct function function;
	if (!find_function(table, address, &function))
		return;
	struct tk_call innermost_first[MOST_INLINE_DEPTH];
	size_t count = 0;
	for (bool inlined = true; inlined; count++) {
		struct tk_source_function *answer = &table->answers[count];
		const char *file = file_at(table, &function, address);
		int32_t line = value_at(table, &function, function.lines, address);
		innermost_first[count] = (struct tk_call){answer, file, (uint32_t)TK_MAX(line, 0)};
		*answer = (struct tk_source_function){text_at(table, table->names + function.name),
						      file, function.first_line};
		inlined = count + 1 < MOST_INLINE_DEPTH &&
			  leave_inlined(table, fd, &function, &address, answer);
		if (!inlined)
			answer->file = file_at(table, &function, function.start);
	}
	while (count)
		TK_PUSH(*calls, innermost_first[--count]);
}

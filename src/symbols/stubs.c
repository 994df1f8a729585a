// Names PLT stubs and the vDSO's inner functions. It reads x86-64 instructions.
#include "symbols/stubs.h"

#include "base/map.h"

enum {
	PUSH_IMMEDIATE = 0x68,
	JUMP_NEAR = 0xe9,
	JUMP_SHORT = 0xeb,
	JUMP_NEAR_BYTES = 5,
	MAX_VDSO_ENTRY_BYTES = 48,
};

struct tk_stubs {
	const struct tk_elf_file *file;
	struct tk_symbol_table *symbols;
	struct tk_ranges tables; // The PLT sections. A value is the size of their stubs.
	struct tk_map by_start;  // Rows of `functions`.
	TK_ARRAY(const struct tk_source_function *) functions;
	struct tk_arena arena;
};

static bool skip(struct tk_cursor *in, const char *bytes)
{
	size_t size = strlen(bytes);
	return tk_cursor_left(in) >= size && !memcmp(in->at, bytes, size) &&
	       tk_cursor_bytes(in, size);
}

struct tk_stubs *tk_stubs_create(const struct tk_elf_file *file, struct tk_symbol_table *symbols)
{
	struct tk_stubs *stubs = TK_NEW(struct tk_stubs, 1);
	stubs->file = file && tk_elf_machine(file) == EM_X86_64 ? file : NULL;
	stubs->symbols = symbols;
	static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
	for (size_t i = 0; i < TK_COUNT(names); i++) {
		Elf_Scn *section = tk_elf_section(stubs->file, names[i]);
		GElf_Shdr header;
		if (!section || !gelf_getshdr(section, &header))
			continue;
		// Not every linker sets sh_entsize. A short stub is a jump and two bytes of
		// padding.
		struct tk_cursor in = tk_elf_section_bytes(section);
		bool is_short = skip(&in, "\xff\x25") && tk_cursor_bytes(&in, 4) &&
				tk_cursor_u8(&in) != PUSH_IMMEDIATE;
		tk_ranges_add(&stubs->tables, header.sh_addr, header.sh_addr + header.sh_size,
			      is_short ? 8 : 16);
	}
	tk_ranges_sort(&stubs->tables);
	return stubs;
}

void tk_stubs_destroy(struct tk_stubs *stubs)
{
	if (!stubs)
		return;
	tk_ranges_release(&stubs->tables);
	tk_map_release(&stubs->by_start);
	free(stubs->functions.items);
	tk_arena_release(&stubs->arena);
	free(stubs);
}

static const char *relocation_name(struct tk_stubs *stubs, const GElf_Shdr *section,
				   const GElf_Rela *relocation)
{
	if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
		const struct tk_source_function *chooser =
			tk_symbol_table_find(stubs->symbols, (uint64_t)relocation->r_addend);
		return chooser ? chooser->name : NULL;
	}
	Elf *elf = stubs->file->elf;
	Elf_Scn *symbols = elf_getscn(elf, section->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static const char *name_in_slot(struct tk_stubs *stubs, const char *section_name, uint64_t slot)
{
	Elf_Scn *section = tk_elf_section(stubs->file, section_name);
	GElf_Shdr header;
	if (!section || !gelf_getshdr(section, &header))
		return NULL;
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela relocation;
	for (int row = 0; gelf_getrela(data, row, &relocation); row++)
		if (relocation.r_offset == slot)
			return relocation_name(stubs, &header, &relocation);
	return NULL;
}

static const char *name_at_row(struct tk_stubs *stubs, uint32_t row)
{
	Elf_Scn *section = tk_elf_section(stubs->file, ".rela.plt");
	GElf_Shdr header;
	GElf_Rela relocation;
	if (!section || !gelf_getshdr(section, &header) ||
	    !gelf_getrela(elf_getdata(section, NULL), (int)row, &relocation))
		return NULL;
	return relocation_name(stubs, &header, &relocation);
}

static const char *stub_target(struct tk_stubs *stubs, uint64_t start)
{
	struct tk_cursor in = tk_elf_bytes_at(stubs->file, start);
	skip(&in, "\xf3\x0f\x1e\xfa");                  // endbr64
	if (skip(&in, "\x68") || skip(&in, "\x41\xbb")) // push $row, or mold's mov $row,%r11d
		return name_at_row(stubs, tk_cursor_u32(&in));
	skip(&in, "\xf2");          // bnd
	if (!skip(&in, "\xff\x25")) // jmp *slot(%rip)
		return NULL;
	uint64_t slot = start + (uint64_t)(int32_t)tk_cursor_u32(&in);
	slot += tk_cursor_offset(&in);
	const char *name = name_in_slot(stubs, ".rela.plt", slot);
	return name ? name : name_in_slot(stubs, ".rela.dyn", slot);
}

const struct tk_source_function *tk_stubs_find_plt(struct tk_stubs *stubs, uint64_t address)
{
	const struct tk_range *table = tk_ranges_find(&stubs->tables, address);
	if (!table)
		return NULL;
	uint64_t start = address - (address - table->start) % table->value;
	uint32_t *row = tk_map_slot(&stubs->by_start, start);
	if (*row == UINT32_MAX) {
		// The table's first stub, which calls the loader, stands for no one function.
		const char *target = stub_target(stubs, start);
		TK_AUTO(free)
		char *name = target && *target ? tk_format("%s@plt", target) : tk_strdup(".plt");
		struct tk_source_function *function =
			tk_arena_alloc(&stubs->arena, sizeof *function);
		function->name = tk_arena_strndup(&stubs->arena, name, strlen(name));
		*row = (uint32_t)stubs->functions.count;
		TK_PUSH(stubs->functions, function);
	}
	return stubs->functions.items[*row];
}

// Whether a small function ends by jumping to `target`.
static bool ends_in_jump(const struct tk_elf_file *file, const struct tk_range *range,
			 uint64_t target)
{
	uint64_t size = range->end - range->start;
	if (size > MAX_VDSO_ENTRY_BYTES || size < 2)
		return false;
	struct tk_cursor in = tk_elf_bytes_at(file, range->end - 2);
	if (tk_cursor_u8(&in) == JUMP_SHORT &&
	    range->end + (uint64_t)(int8_t)tk_cursor_u8(&in) == target)
		return true;
	in = tk_elf_bytes_at(file, range->end - JUMP_NEAR_BYTES);
	return size >= JUMP_NEAR_BYTES && tk_cursor_u8(&in) == JUMP_NEAR &&
	       range->end + (uint64_t)(int32_t)tk_cursor_u32(&in) == target;
}

const struct tk_source_function *tk_stubs_find_vdso_entry(struct tk_stubs *stubs, uint64_t start)
{
	// The vDSO exports a dozen names, so a longer list need not be searched.
	const struct tk_ranges *entries = tk_symbol_table_ranges(stubs->symbols);
	if (!stubs->file || entries->rows.count > 64)
		return NULL;
	for (size_t i = 0; i < entries->rows.count; i++) {
		const struct tk_range *entry = &entries->rows.items[i];
		if (!ends_in_jump(stubs->file, entry, start))
			continue;
		const struct tk_source_function *function =
			tk_symbol_table_find(stubs->symbols, entry->start);
		if (function && !strncmp(function->name, "__vdso_", strlen("__vdso_")))
			return function;
	}
	return NULL;
}

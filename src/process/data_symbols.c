// Reads an ELF symbol table for its variables.
#include "process/data_symbols.h"

#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/cleanup.h"
#include "base/search.h"
#include "process/elf_image.h"
#include "symbols/build_id.h"

enum {
	// A larger table would hold the recorder up for too long.
	MOST_TABLE_BYTES = 64 << 20,
	MOST_SYMBOLS = 1 << 17,
	MOST_NAME_BYTES = 1024,
};

struct tk_data_symbols {
	TK_ARRAY(struct tk_data_symbol) sorted;
	struct tk_arena names;
};

// NULL on failure. Free it.
static void *read_part(int fd, uint64_t offset, uint64_t size)
{
	if (!size || size > MOST_TABLE_BYTES || offset > INT64_MAX)
		return NULL;
	void *part = tk_realloc(NULL, size, 1);
	if (pread(fd, part, size, (off_t)offset) == (ssize_t)size)
		return part;
	free(part);
	return NULL;
}

static void add_variables(struct tk_data_symbols *symbols, const Elf64_Shdr *sections, size_t count,
			  const Elf64_Shdr *table, int fd, uint64_t base)
{
	TK_AUTO(free) Elf64_Sym *rows = read_part(fd, table->sh_offset, table->sh_size);
	const Elf64_Shdr *strings = &sections[table->sh_link];
	TK_AUTO(free) char *names = read_part(fd, strings->sh_offset, strings->sh_size);
	for (size_t i = 0; rows && names && i < table->sh_size / sizeof *rows; i++) {
		const Elf64_Sym *row = &rows[i];
		if (ELF64_ST_TYPE(row->st_info) != STT_OBJECT || !row->st_size ||
		    row->st_shndx >= count || !(sections[row->st_shndx].sh_flags & SHF_WRITE) ||
		    row->st_name >= strings->sh_size || symbols->sorted.count == MOST_SYMBOLS)
			continue;
		const char *name = names + row->st_name;
		size_t most = TK_MIN(strings->sh_size - row->st_name, (uint64_t)MOST_NAME_BYTES);
		TK_PUSH(symbols->sorted,
			{row->st_value - base, row->st_size,
			 tk_arena_strndup(&symbols->names, name, strnlen(name, most))});
	}
}

// Says whether the file has a table of that type.
static bool read_table(struct tk_data_symbols *symbols, int fd, uint32_t type, uint64_t base)
{
	Elf64_Ehdr header;
	if (pread(fd, &header, sizeof header, 0) != sizeof header)
		return false;
	TK_AUTO(free)
	Elf64_Shdr *sections = read_part(fd, header.e_shoff, header.e_shnum * sizeof *sections);
	for (size_t i = 0; sections && i < header.e_shnum; i++) {
		if (sections[i].sh_type != type || sections[i].sh_link >= header.e_shnum)
			continue;
		add_variables(symbols, sections, header.e_shnum, &sections[i], fd, base);
		return symbols->sorted.count;
	}
	return false;
}

static bool read_debug_file(struct tk_data_symbols *symbols, const struct tk_elf_image *image,
			    uint64_t base)
{
	if (image->build_id_size < 2)
		return false;
	TK_AUTO(free) char *id = tk_build_id_text(image->build_id, image->build_id_size);
	TK_AUTO(free) char *path = tk_format("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	TK_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return read_table(symbols, fd, SHT_SYMTAB, base);
}

static int compare_symbols(const void *first, const void *second)
{
	const struct tk_data_symbol *a = first, *b = second;
	return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : strcmp(a->name, b->name);
}

struct tk_data_symbols *tk_data_symbols_read(int fd)
{
	struct tk_data_symbols *symbols = TK_NEW(struct tk_data_symbols, 1);
	struct tk_elf_image image = {0};
	bool is_elf = fd >= 0 && tk_elf_image_open(&(struct tk_elf_source){fd}, 0, &image);
	const Elf64_Phdr *first = is_elf ? tk_elf_image_segment(&image, PT_LOAD) : NULL;
	uint64_t base = first ? first->p_vaddr - first->p_offset : 0;
	if (first && !read_table(symbols, fd, SHT_SYMTAB, base) &&
	    !read_debug_file(symbols, &image, base))
		read_table(symbols, fd, SHT_DYNSYM, base);
	if (is_elf)
		free(image.segments);
	if (symbols->sorted.count)
		qsort(symbols->sorted.items, symbols->sorted.count, sizeof *symbols->sorted.items,
		      compare_symbols);
	return symbols;
}

void tk_data_symbols_destroy(struct tk_data_symbols *symbols)
{
	if (!symbols)
		return;
	free(symbols->sorted.items);
	tk_arena_release(&symbols->names);
	free(symbols);
}

const struct tk_data_symbol *tk_data_symbols_find(const struct tk_data_symbols *symbols,
						  uint64_t offset)
{
	size_t low =
		TK_LOWER_BOUND(i, symbols->sorted.count, symbols->sorted.items[i].offset <= offset);
	const struct tk_data_symbol *symbol = low ? &symbols->sorted.items[low - 1] : NULL;
	return symbol && offset - symbol->offset < symbol->size ? symbol : NULL;
}

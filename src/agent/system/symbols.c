// Searches the hash tables of loaded binaries, as the loader does.
#include "agent/system/symbols.h"

#include <string.h>

enum {
	HIDDEN_VERSION = 0x8000,
};

struct search {
	const char *name;
	bool has_passed_agent;
	void *found;
	size_t size;
};

const void *tk_loaded_table(const struct tk_elf_view *view, int64_t tag)
{
	uint64_t address = tk_elf_view_dynamic_address(view, tag);
	return address ? (const void *)(view->bias + address) : NULL;
}

void tk_loaded_candidates(const struct tk_elf_view *view, const char *name, uint32_t *first,
			  uint32_t *end)
{
	const uint32_t *gnu = tk_loaded_table(view, DT_GNU_HASH);
	const uint32_t *old = gnu ? NULL : tk_loaded_table(view, DT_HASH);
	*first = 0;
	*end = old ? old[1] : 0;
	if (!gnu || !gnu[0])
		return;
	const uint32_t *buckets = gnu + 4 + 2 * (size_t)gnu[2], *chains = buckets + gnu[0];
	uint32_t hash = 5381;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	*end = *first = buckets[hash % gnu[0]];
	while (*first && *first >= gnu[1] && !(chains[(*end)++ - gnu[1]] & 1))
		continue;
}

// The definition of `name`, in its default version, or NULL.
static const ElfW(Sym) * find_definition(const struct tk_elf_view *view, const char *name)
{
	uint32_t index, end;
	tk_loaded_candidates(view, name, &index, &end);
	if (index == end)
		return NULL;
	const ElfW(Sym) *symbols = tk_loaded_table(view, DT_SYMTAB);
	const char *names = tk_loaded_table(view, DT_STRTAB);
	const ElfW(Half) *versions = tk_loaded_table(view, DT_VERSYM);
	for (; symbols && names && index < end; index++)
		if (symbols[index].st_shndx != SHN_UNDEF &&
		    !(versions && versions[index] & HIDDEN_VERSION) &&
		    !strcmp(names + symbols[index].st_name, name))
			return &symbols[index];
	return NULL;
}

static int search_binary(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct search *search = argument;
	struct tk_elf_view view = tk_view_of_loaded(info);
	if (tk_elf_view_around(&view, (uintptr_t)search_binary - view.bias).bytes) {
		search->has_passed_agent = true;
		return 0;
	}
	const ElfW(Sym) *symbol =
		search->has_passed_agent ? find_definition(&view, search->name) : NULL;
	if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) {
		search->found = (void *)(view.bias + symbol->st_value);
		search->size = symbol->st_size;
	}
	return search->found != NULL;
}

static void *find(const char *name, bool anywhere)
{
	struct search search = {name, anywhere};
	dl_iterate_phdr(search_binary, &search);
	return search.found;
}

void *tk_symbol_after_agent(const char *name)
{
	return find(name, false);
}

void *tk_symbol_next(const char *name)
{
	void *found = find(name, false);
	return found ? found : find(name, true);
}

struct tk_symbol_range tk_symbol_first(const char *name)
{
	struct search search = {name, true};
	dl_iterate_phdr(search_binary, &search);
	return (struct tk_symbol_range){(uintptr_t)search.found,
					(uintptr_t)search.found + search.size};
}

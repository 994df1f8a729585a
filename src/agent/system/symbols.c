// Searches the hash tables of loaded binaries, as the loader does.
#include "agent/system/symbols.h"

#include <sys/mman.h>

#include "agent/system/confinement.h"
#include "wire/shared.h"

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

// strcmp cannot be called until the agent's calls are bound to libc.
static bool is_same(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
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
		    is_same(names + symbols[index].st_name, name))
			return &symbols[index];
	return NULL;
}

static struct tk_elf_view view_at(const Elf64_Ehdr *header)
{
	return (struct tk_elf_view){(const void *)((const char *)header + header->e_phoff),
				    header->e_phnum, .bias = (uintptr_t)header};
}

static const struct link_map *find_libc(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
		const char *name = map->l_name;
		for (const char *at = name; *at; at++)
			name = *at == '/' ? at + 1 : name;
		if (map->l_addr && is_same(name, "libc.so.6"))
			return map;
	}
	return NULL;
}

static void bind_slot(uintptr_t *slot, const char *name, const struct tk_elf_view *libc)
{
	// libc's own allocations, which the agent may free, go to the program's allocator.
	if (is_same(name, "malloc") || is_same(name, "calloc") || is_same(name, "free"))
		return;
	const ElfW(Sym) *symbol = find_definition(libc, name);
	int type = symbol ? ELF64_ST_TYPE(symbol->st_info) : STT_NOTYPE;
	void *page = (void *)((uintptr_t)slot & -(uintptr_t)TK_PAGE_BYTES);
	if ((type != STT_FUNC && type != STT_GNU_IFUNC) ||
	    tk_syscall(SYS_mprotect, page, TK_PAGE_BYTES, PROT_READ | PROT_WRITE))
		return;
	uintptr_t address = libc->bias + symbol->st_value;
	*slot = type == STT_FUNC ? address : ((uintptr_t(*)(uint64_t))address)(0);
	tk_syscall(SYS_mprotect, page, TK_PAGE_BYTES, PROT_READ);
}

// The loader binds the agent's calls of strcmp or memcpy to the program's own, if it has them.
// Those may not be ready, may call the agent back, or may not be safe in a signal handler. So the
// agent's GOT, which is all read-only by now, is made to point into libc.
static void bind_calls_to_libc(void)
{
	extern const Elf64_Ehdr own_header __asm__("__ehdr_start")
		__attribute__((visibility("hidden")));
	const struct link_map *map = find_libc();
	if (!map)
		return;
	struct tk_elf_view own = view_at(&own_header), libc = view_at((const void *)map->l_addr);
	const ElfW(Sym) *symbols = tk_loaded_table(&own, DT_SYMTAB);
	const char *names = tk_loaded_table(&own, DT_STRTAB);
	for (int is_plt = 0; is_plt < 2; is_plt++) {
		const ElfW(Rela) *relocations = tk_loaded_table(&own, is_plt ? DT_JMPREL : DT_RELA);
		size_t count = tk_elf_view_dynamic(&own, is_plt ? DT_PLTRELSZ : DT_RELASZ) /
			       sizeof *relocations;
		for (size_t i = 0; i < count; i++) {
			const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
			uintptr_t *slot = (uintptr_t *)(own.bias + relocations[i].r_offset);
			if (symbol->st_name && symbol->st_shndx == SHN_UNDEF && *slot &&
			    (*slot < map->l_addr || *slot > (uintptr_t)map->l_ld))
				bind_slot(slot, names + symbol->st_name, &libc);
		}
	}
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
	// Every way into the agent starts by looking a function up, and the constructor does too.
	static bool is_bound;
	if (!is_bound)
		bind_calls_to_libc();
	is_bound = true;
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

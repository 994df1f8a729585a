// Puts the hooks in force in a process that did not preload the agent.
//
// Calls that the loader has bound are redirected in each binary's GOT. Those that it has yet to
// bind, in libraries that are loaded later too, are redirected in the symbol table that it will
// search. So dlopen, which cares who calls it, needs no hook.
#include "agent/hooks/redirect.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/cpu.h"
#include "wire/shared.h"

struct binary {
	const struct dl_phdr_info *info;
	const ElfW(Sym) * symbols;
	const char *names;
	const uint32_t *gnu_hash;
	const ElfW(Rela) * relocations[2];
	size_t relocation_bytes[2];
};

// The loader has added the bias to the addresses in a dynamic section, unless that is read-only.
static bool read_binary(const struct dl_phdr_info *info, struct binary *out)
{
	*out = (struct binary){.info = info};
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		const ElfW(Dyn) *entry = (const void *)(info->dlpi_addr + segment->p_vaddr);
		// It does not know a library that another thread is still relocating.
		struct dl_find_object found;
		if (segment->p_type != PT_DYNAMIC || _dl_find_object((void *)entry, &found))
			continue;
		uintptr_t bias = segment->p_flags & PF_W ? 0 : info->dlpi_addr;
		for (; entry->d_tag != DT_NULL; entry++) {
			const void *place = (const void *)(entry->d_un.d_ptr + bias);
			if (entry->d_tag == DT_SYMTAB)
				out->symbols = place;
			else if (entry->d_tag == DT_STRTAB)
				out->names = place;
			else if (entry->d_tag == DT_GNU_HASH)
				out->gnu_hash = place;
			else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
				out->relocations[entry->d_tag == DT_JMPREL] = place;
			else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
				out->relocation_bytes[entry->d_tag == DT_PLTRELSZ] =
					entry->d_un.d_val;
		}
	}
	return out->symbols && out->names;
}

static int protection_of(const struct dl_phdr_info *info, uintptr_t address)
{
	int protection = PROT_NONE;
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		uintptr_t start = info->dlpi_addr + segment->p_vaddr,
			  end = start + segment->p_memsz;
		// The loader protects only whole pages of it.
		if (segment->p_type == PT_GNU_RELRO && address >= (start & -TK_PAGE_BYTES) &&
		    address < (end & -TK_PAGE_BYTES))
			return PROT_READ;
		if (segment->p_type == PT_LOAD && address >= start && address < end)
			protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
				     (segment->p_flags & PF_X ? PROT_EXEC : 0);
	}
	return protection;
}

static void store(const struct binary *binary, const void *place, uintptr_t value)
{
	int protection = protection_of(binary->info, (uintptr_t)place);
	void *page = (void *)((uintptr_t)place & -TK_PAGE_BYTES);
	bool locked = !(protection & PROT_WRITE);
	if (!protection || (locked && mprotect(page, TK_PAGE_BYTES, protection | PROT_WRITE)))
		return;
	__atomic_store_n((uintptr_t *)place, value, __ATOMIC_RELEASE);
	if (locked)
		mprotect(page, TK_PAGE_BYTES, protection);
}

static void redirect_symbol(const struct binary *binary, const struct tk_hook *hook)
{
	const uint32_t *header = binary->gnu_hash;
	const uint32_t *buckets = header + 4 + 2 * (size_t)header[2], *chains = buckets + header[0];
	uint32_t hash = 5381;
	for (const char *at = hook->name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	uintptr_t bias = binary->info->dlpi_addr;
	for (uint32_t index = buckets[hash % header[0]]; index >= header[1] && index; index++) {
		const ElfW(Sym) *symbol = &binary->symbols[index];
		if (bias + symbol->st_value == (uintptr_t)hook->real &&
		    !strcmp(binary->names + symbol->st_name, hook->name))
			store(binary, &symbol->st_value, (uintptr_t)hook->replacement - bias);
		if (chains[index - header[1]] & 1)
			break;
	}
}

static int redirect_symbols(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct binary binary;
	if (!read_binary(info, &binary) || !binary.gnu_hash || !binary.gnu_hash[0])
		return 0;
	for (const struct tk_hook *hook = tk_first_hook; hook < tk_end_hook; hook++)
		if (hook->real && protection_of(info, (uintptr_t)hook->real))
			redirect_symbol(&binary, hook);
	return 0;
}

struct table {
	const struct tk_hook *first;
	const struct tk_hook *end;
	uintptr_t only_in; // With 0, all calls that are bound to the real functions.
};

static void redirect_call(const struct binary *binary, const ElfW(Rela) * relocation,
			  const struct table *hooks)
{
	const ElfW(Sym) *symbol = &binary->symbols[ELF64_R_SYM(relocation->r_info)];
	void *const *slot = (void *const *)(binary->info->dlpi_addr + relocation->r_offset);
	if (symbol->st_shndx != SHN_UNDEF || (uintptr_t)slot % sizeof *slot ||
	    !tk_relocation_gives_address(ELF64_R_TYPE(relocation->r_info)))
		return;
	for (const struct tk_hook *hook = hooks->first; hook < hooks->end; hook++)
		if (hook->real && (hooks->only_in || *slot == hook->real) &&
		    !strcmp(binary->names + symbol->st_name, hook->name))
			store(binary, slot, (uintptr_t)hook->replacement);
}

static int redirect_calls(struct dl_phdr_info *info, size_t size, void *argument)
{
	const struct table *hooks = argument;
	struct binary binary;
	if (!read_binary(info, &binary) || protection_of(info, (uintptr_t)redirect_calls) ||
	    (hooks->only_in && !protection_of(info, hooks->only_in)))
		return 0;
	for (size_t table = 0; table < TK_COUNT(binary.relocations); table++)
		for (size_t i = 0; binary.relocations[table] &&
				   i < binary.relocation_bytes[table] / sizeof(ElfW(Rela));
		     i++)
			redirect_call(&binary, &binary.relocations[table][i], hooks);
	return 0;
}

bool tk_redirect_binary(const void *address, struct tk_hook *hooks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!(hooks[i].real = dlsym(RTLD_NEXT, hooks[i].name)))
			return false;
	dl_iterate_phdr(redirect_calls, &(struct table){hooks, hooks + count, (uintptr_t)address});
	return true;
}

static bool was_loaded_before_libc(void)
{
	struct dl_find_object self, libc;
	if (_dl_find_object(tk_hooks_redirect, &self) || _dl_find_object(dl_iterate_phdr, &libc))
		return true;
	// Another library may stand in for that function, but then it comes before libc too.
	const struct link_map *map = self.dlfo_link_map;
	while (map && map != libc.dlfo_link_map && !strstr(map->l_name, "/libc.so"))
		map = map->l_next;
	return map;
}

// The program's calls may go to another library that stands in for libc. A program that is not
// position-independent may also offer its own stub, which leads to the hook.
static void *as_the_program_finds(void *program, const struct tk_hook *hook)
{
	void *found = dlsym(program, hook->name);
	Dl_info info;
	const ElfW(Sym) *symbol = NULL;
	bool defined = found && found != hook->real && found != hook->replacement &&
		       dladdr1(found, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
		       symbol->st_shndx != SHN_UNDEF;
	return defined ? found : hook->real;
}

void tk_hooks_redirect(void)
{
	static bool done;
	void *program = done || was_loaded_before_libc() ? NULL : dlopen(NULL, RTLD_LAZY);
	if (!program)
		return;
	done = true;
	for (struct tk_hook *hook = tk_first_hook; hook < tk_end_hook; hook++)
		hook->real = as_the_program_finds(program, hook);
	dl_iterate_phdr(redirect_symbols, NULL);
	dl_iterate_phdr(redirect_calls, &(struct table){tk_first_hook, tk_end_hook});
}

// Puts the hooks in force in a process that did not preload the agent.
//
// Calls that the loader has bound are redirected in each binary's GOT. Those that it has yet to
// bind, in libraries that are loaded later too, are redirected in the symbol table that it will
// search. So dlopen, which cares who calls it, needs no hook.
#include "agent/system/redirect.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/system/confinement.h"
#include "agent/system/symbols.h"
#include "wire/shared.h"

struct binary {
	const struct dl_phdr_info *info;
	struct tk_elf_view view;
	const ElfW(Sym) * symbols;
	const char *names;
};

// glibc has this from 2.35. It does not know a library that another thread is still relocating.
static int (*find_object)(void *address, void *out);

static bool read_binary(const struct dl_phdr_info *info, struct binary *out)
{
	*out = (struct binary){info, tk_view_of_loaded(info)};
	out->symbols = tk_loaded_table(&out->view, DT_SYMTAB);
	out->names = tk_loaded_table(&out->view, DT_STRTAB);
	uint64_t found[16];
	return out->symbols && out->names &&
	       !(find_object && find_object((void *)out->names, found));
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
	if (!protection ||
	    (locked && tk_syscall(SYS_mprotect, page, TK_PAGE_BYTES, protection | PROT_WRITE)))
		return;
	__atomic_store_n((uintptr_t *)place, value, __ATOMIC_RELEASE);
	if (locked)
		tk_syscall(SYS_mprotect, page, TK_PAGE_BYTES, protection);
}

static void redirect_symbol(const struct binary *binary, const struct tk_hook *hook)
{
	uintptr_t bias = binary->info->dlpi_addr;
	uint32_t index, end;
	tk_loaded_candidates(&binary->view, hook->name, &index, &end);
	for (; index < end; index++) {
		const ElfW(Sym) *symbol = &binary->symbols[index];
		if (bias + symbol->st_value == (uintptr_t)hook->real &&
		    !strcmp(binary->names + symbol->st_name, hook->name))
			store(binary, &symbol->st_value, (uintptr_t)hook->replacement - bias);
	}
}

struct table {
	const struct tk_hook *first;
	const struct tk_hook *end;
	uintptr_t only_in; // With 0, all calls that are bound to the real functions.
	// Also a binary's uses of its own functions, and copies of another's variables.
	bool takes_all_uses;
};

static int redirect_symbols(struct dl_phdr_info *info, size_t size, void *argument)
{
	const struct table *hooks = argument;
	struct binary binary;
	if (!read_binary(info, &binary))
		return 0;
	for (const struct tk_hook *hook = hooks->first; hook < hooks->end; hook++)
		if (hook->real && protection_of(info, (uintptr_t)hook->real))
			redirect_symbol(&binary, hook);
	return 0;
}

// The program has its own copy of a library's variable, which may point to a hooked function.
static void redirect_copy(const struct binary *binary, void *const *words, size_t size,
			  const struct table *hooks)
{
	for (size_t i = 0; i < size / sizeof *words; i++)
		for (const struct tk_hook *hook = hooks->first; words[i] && hook < hooks->end;
		     hook++)
			if (words[i] == hook->real)
				store(binary, &words[i], (uintptr_t)hook->replacement);
}

// A call that is not bound yet would find the hook in the symbol table, so it is bound here.
static void redirect_own_use(const struct binary *binary, const ElfW(Sym) * symbol,
			     void *const *slot, bool is_call, const struct table *hooks)
{
	uintptr_t target = binary->info->dlpi_addr + symbol->st_value;
	for (const struct tk_hook *hook = hooks->first; hook < hooks->end; hook++) {
		bool is_own = target == (uintptr_t)hook->replacement;
		if (!hook->real || (!is_own && *slot != hook->real) ||
		    strcmp(binary->names + symbol->st_name, hook->name) != 0)
			continue;
		void *wanted = is_own && hook->skips_own_library ? hook->real : hook->replacement;
		if (*slot != wanted && (is_call || *slot == hook->real))
			store(binary, slot, (uintptr_t)wanted);
	}
}

static void redirect_call(const struct binary *binary, const ElfW(Rela) * relocation,
			  const struct table *hooks)
{
	const ElfW(Sym) *symbol = &binary->symbols[ELF64_R_SYM(relocation->r_info)];
	void *const *slot = (void *const *)(binary->info->dlpi_addr + relocation->r_offset);
	uint32_t type = ELF64_R_TYPE(relocation->r_info);
	if ((uintptr_t)slot % sizeof *slot)
		return;
	if (hooks->takes_all_uses && type == TK_RELOCATION_COPY)
		redirect_copy(binary, slot, symbol->st_size, hooks);
	if (!tk_relocation_gives_address(type))
		return;
	if (symbol->st_shndx != SHN_UNDEF) {
		if (hooks->takes_all_uses)
			redirect_own_use(binary, symbol, slot, type == TK_RELOCATION_CALL, hooks);
		return;
	}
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
	static const int64_t tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
	for (size_t table = 0; table < TK_COUNT(tags); table++) {
		const ElfW(Rela) *relocations = tk_loaded_table(&binary.view, tags[table][0]);
		size_t count =
			tk_elf_view_dynamic(&binary.view, tags[table][1]) / sizeof *relocations;
		for (size_t i = 0; relocations && i < count; i++)
			redirect_call(&binary, &relocations[i], hooks);
	}
	return 0;
}

bool tk_redirect_binary(const void *address, struct tk_hook *hooks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!(hooks[i].real = tk_symbol_next(hooks[i].name)))
			return false;
	dl_iterate_phdr(redirect_calls, &(struct table){hooks, hooks + count, (uintptr_t)address});
	return true;
}

void tk_hooks_redirect(void)
{
	static bool done;
	// An agent that was preloaded comes before libc, and its hooks are in force already.
	if (done || tk_symbol_after_agent("dl_iterate_phdr"))
		return;
	done = true;
	find_object = tk_symbol_next("_dl_find_object");
	struct table table = {tk_first_hook, tk_end_hook};
	dl_iterate_phdr(redirect_symbols, &table);
	dl_iterate_phdr(redirect_calls, &table);
}

void tk_redirect_everywhere(const struct tk_hook *hooks, size_t count)
{
	struct table table = {hooks, hooks + count, .takes_all_uses = true};
	dl_iterate_phdr(redirect_symbols, &table);
	dl_iterate_phdr(redirect_calls, &table);
}

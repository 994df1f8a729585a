// Finds functions in the binaries that are loaded.
//
// Before glibc 2.34, dlsym and most of pthreads are in libraries that a program need not have, so
// the agent does not link to them. dlsym(RTLD_NEXT) also gives a symbol's oldest version there.
#pragma once

#include <link.h>

#include "agent/system/elf_view.h"

TK_INLINE struct tk_elf_view tk_view_of_loaded(const struct dl_phdr_info *info)
{
	return (struct tk_elf_view){info->dlpi_phdr, info->dlpi_phnum, .bias = info->dlpi_addr};
}

// Where an entry of a loaded binary's dynamic section points, or NULL.
const void *tk_loaded_table(const struct tk_elf_view *view, int64_t tag);

// Those of a loaded binary's symbols that may have this name, as a range of indexes.
void tk_loaded_candidates(const struct tk_elf_view *view, const char *name, uint32_t *first,
			  uint32_t *end);

// The first definition in a binary that was loaded after the agent, or NULL.
void *tk_symbol_after_agent(const char *name);

// That, or else the first in any other binary: what a call that the agent passes on should reach.
void *tk_symbol_next(const char *name);

struct tk_symbol_range {
	uintptr_t start;
	uintptr_t end;
};

// The code of the definition that the program's calls would reach without the agent. May be empty.
struct tk_symbol_range tk_symbol_first(const char *name);

// A function of libc's that is looked up on its first use. NULL if the program lacks its library.
#define TK_LIBC(name)                                     \
	({                                                \
		static void *_Atomic tk_found;            \
		if (!tk_found)                            \
			tk_found = tk_symbol_next(#name); \
		(__typeof__(&(name)))tk_found;            \
	})

// Finds the files that belong to a build, and refuses those of any other. One thread at a time.
#pragma once

#include "base/alloc.h"
#include "base/cleanup.h"

#define TK_SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct tk_elf_file;

// `dirs` is a NULL-ended list of folders to search at any depth before the usual places, or NULL.
struct tk_symbol_search *tk_symbol_search_create(const char *const *dirs);
void tk_symbol_search_destroy(struct tk_symbol_search *search);
TK_DEFINE_AUTO(symbol_search, struct tk_symbol_search)

// Ends any download, now and later. Another thread may call this.
void tk_symbol_search_cancel(struct tk_symbol_search *search);

// Warnings for the user, about files that were refused or could not be read.
void tk_symbol_search_warn(struct tk_symbol_search *search, const char *format, ...)
	TK_PRINTF(2, 3);
// The oldest warning not yet taken, which the caller frees; or NULL.
char *tk_symbol_search_take_warning(struct tk_symbol_search *search);

// The rest is for this folder. Each gives NULL if there is no such file.

// The binary with that build id, in the search folders or on a debuginfod server.
struct tk_elf_file *tk_search_binary(struct tk_symbol_search *search, const char *build_id);
// The file with a build's DWARF or else its symbols. `binary` may be NULL.
struct tk_elf_file *tk_search_debug_file(struct tk_symbol_search *search, const char *build_id,
					 const struct tk_elf_file *binary);
// The file that dwz moved part of `debug` to.
struct tk_elf_file *tk_search_shared_dwarf(struct tk_symbol_search *search, const char *build_id,
					   const struct tk_elf_file *debug, const char *link);

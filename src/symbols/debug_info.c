// The calls and source lines at an address, by DWARF.
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "symbols/build_id.h"
#include "symbols/dwarf_names.h"
#include "symbols/unpack.h"
#include "symbols/unplaced.h"

struct tk_debug_info {
	struct tk_symbol_search *search;
	const struct tk_elf_file *file;
	Dwarf *dwarf;
	struct tk_elf_file *shared_file;
	Dwarf *shared;
	struct tk_dwarf_index *index;
	struct tk_dwarf_names names;
	struct tk_placer placer;
	struct tk_dwarf_place place;
	bool told_of_split_file;
};

static Dwarf *begin_dwarf(struct tk_symbol_search *search, struct tk_elf_file *file)
{
	Dwarf *dwarf =
		tk_unpack_dwarf(file) ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	if (!dwarf)
		tk_symbol_search_warn(search, "%s: no source lines: its DWARF cannot be read",
				      file->path);
	return dwarf;
}

// Left to itself, libdw would take whatever file is at the link, even one from another build.
static bool attach_shared_file(struct tk_debug_info *info)
{
	const char *link;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &link, &id);
	if (id_size <= 0)
		return true;
	TK_AUTO(free) char *build_id = tk_build_id_text(id, (size_t)id_size);
	info->shared_file = tk_search_shared_dwarf(info->search, build_id, info->file, link);
	if (!info->shared_file) {
		tk_symbol_search_warn(info->search,
				      "%s: no source lines: it needs %s, which is missing",
				      info->file->path, link);
		return false;
	}
	info->shared = begin_dwarf(info->search, info->shared_file);
	dwarf_setalt(info->dwarf, info->shared);
	return info->shared;
}

struct tk_debug_info *tk_debug_info_create(struct tk_symbol_search *search,
					   struct tk_elf_file *file,
					   struct tk_symbol_table *symbols)
{
	if (!tk_elf_has_dwarf(file))
		return NULL;
	struct tk_debug_info *info = TK_NEW(struct tk_debug_info, 1);
	info->search = search;
	info->file = file;
	info->names.symbols = symbols;
	info->placer = (struct tk_placer){&info->names, file->opened.st_mtime};
	info->dwarf = begin_dwarf(search, file);
	if (!info->dwarf || !attach_shared_file(info)) {
		tk_debug_info_destroy(info);
		return NULL;
	}
	info->index = tk_dwarf_index_create(info->dwarf, file);
	return info;
}

void tk_debug_info_destroy(struct tk_debug_info *info)
{
	if (!info)
		return;
	free(info->place.scopes.items);
	tk_placer_release(&info->placer);
	tk_dwarf_names_release(&info->names);
	tk_dwarf_index_destroy(info->index);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	tk_elf_file_destroy(info->shared_file);
	free(info);
}

const struct tk_elf_file *tk_debug_info_shared_file(const struct tk_debug_info *info)
{
	return info ? info->shared_file : NULL;
}

// GCC splits a function in two and may inline one half into the other. That is no recursion, and
// shows as a call from the very place where the function is defined.
static bool is_rejoined_part(Dwarf_Die *call)
{
	return tk_dwarf_number(call, DW_AT_call_line) == tk_dwarf_number(call, DW_AT_decl_line) &&
	       tk_dwarf_number(call, DW_AT_call_column) == tk_dwarf_number(call, DW_AT_decl_column);
}

static void tell_of_split_file(struct tk_debug_info *info)
{
	if (!info->place.lacks_split_file || info->told_of_split_file)
		return;
	info->told_of_split_file = true;
	tk_symbol_search_warn(info->search,
			      "%s: inlined calls are not shown where a .dwo file is missing or is "
			      "from another build",
			      info->file->path);
}

void tk_debug_info_find(struct tk_debug_info *info, uint64_t address, tk_call_list *out)
{
	struct tk_dwarf_place *place = &info->place;
	if (!tk_dwarf_index_find(info->index, address, place))
		return;
	tell_of_split_file(info);

	struct tk_call call = {0};
	size_t level = place->scopes.count;
	if (level)
		call.function =
			tk_dwarf_function(&info->names, place, &place->scopes.items[--level]);
	while (level--) {
		Dwarf_Die *scope = &place->scopes.items[level];
		const struct tk_source_function *callee = tk_place_inlined(
			&info->placer, place, scope, tk_dwarf_function(&info->names, place, scope));
		if (!callee || (callee == call.function && is_rejoined_part(scope)))
			continue;
		call.line = tk_dwarf_number(scope, DW_AT_call_line);
		call.file = call.line ? tk_dwarf_file(&info->names, place, scope, DW_AT_call_file)
				      : NULL;
		TK_PUSH(*out, call);
		call = (struct tk_call){.function = callee};
	}
	call.line = place->line ? place->line->line : 0;
	call.file = call.line
			    ? tk_dwarf_numbered_file(&info->names, &place->root, place->line->file)
			    : NULL;
	TK_PUSH(*out, call);
}

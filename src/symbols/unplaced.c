// Finds where an inlined function is defined, from the lines of its code.
#include "symbols/unplaced.h"

#include <dwarf.h>

#include "base/hash.h"
#include "base/text.h"
#include "symbols/rust_source.h"
#include "symbols/symbol_name.h"

// The lines of one file that a function's own code has.
struct extent {
	const char *file;
	uint32_t first;
	uint32_t last;
};

struct tk_placed_function {
	struct tk_source_function function;
	struct extent extent;
	const struct tk_dwarf_unit *unit; // The last one in which it was found.
	uint32_t namesake; // The one before it with this name and file, or UINT32_MAX.
};

static void extend(struct extent *extent, const char *file, uint32_t line)
{
	if (!file || !line)
		return;
	if (!extent->file)
		*extent = (struct extent){file, line, line};
	if (strcmp(file, extent->file) != 0)
		return;
	extent->first = TK_MIN(extent->first, line);
	extent->last = TK_MAX(extent->last, line);
}

// The call sites of the functions inlined into `scope` count as its own lines, and extend `extent`.
// Their code does not, and its ranges go in `callees`.
static void add_calls(struct tk_dwarf_names *names, struct tk_dwarf_place *place, Dwarf_Die *scope,
		      struct extent *extent, struct tk_ranges *callees)
{
	Dwarf_Die child;
	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine)
			extend(extent, tk_dwarf_file(names, place, &child, DW_AT_call_file),
			       tk_dwarf_number(&child, DW_AT_call_line));
		Dwarf_Addr base, start, stop;
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&child, at, &base, &start, &stop)) > 0;)
			tk_ranges_add(callees, start, stop, 0);
	}
	tk_ranges_sort(callees);
}

static struct extent extent_of(struct tk_dwarf_names *names, struct tk_dwarf_place *place,
			       Dwarf_Die *scope)
{
	struct extent extent = {0};
	struct tk_ranges callees = {0};
	add_calls(names, place, scope, &extent, &callees);
	const struct tk_line_table *lines = tk_dwarf_unit_lines(place->unit);
	const struct tk_line *end = lines->rows.items + lines->rows.count;
	Dwarf_Addr base, start, stop;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &start, &stop)) > 0;) {
		const struct tk_line *first = tk_line_table_find(lines, start);
		for (const struct tk_line *row = first;
		     row && row < end && row->address < stop && row->address >= first->address;
		     row++)
			if (!tk_ranges_find(&callees, TK_MAX(row->address, (uint64_t)start)))
				extend(&extent,
				       tk_dwarf_numbered_file(names, &place->root, row->file),
				       row->line);
	}
	tk_ranges_release(&callees);
	return extent;
}

// One unit has several entries for a function only if they are instances of a template, and those
// start on the same line. Across units, optimisation may have removed different lines.
static bool is_same(const struct tk_placed_function *known, const struct tk_dwarf_unit *unit,
		    struct extent extent)
{
	if (known->unit == unit)
		return extent.first == known->extent.first;
	return extent.first <= known->extent.last && known->extent.first <= extent.last;
}

// Whether the symbol at `address` may be an out-of-line copy of the function with this extent. If
// it is in another unit, its lines are not loaded. It is then a copy only if the function is from a
// header, and not from this unit's own source file.
static bool may_be_copy(struct tk_dwarf_names *names, struct tk_dwarf_place *place,
			uint64_t address, struct extent extent)
{
	const struct tk_line *start = tk_line_table_find(tk_dwarf_unit_lines(place->unit), address);
	const char *file = start ? tk_dwarf_numbered_file(names, &place->root, start->file) : NULL;
	if (file)
		return !strcmp(file, extent.file) && start->line <= extent.last;
	const char *source = dwarf_diename(&place->root);
	return source && strcmp(tk_base_name(source), tk_base_name(extent.file)) != 0;
}

// NULL if its code has no lines.
static const struct tk_source_function *find_place(struct tk_placer *placer,
						   struct tk_dwarf_place *place, Dwarf_Die *scope,
						   const char *name)
{
	struct tk_dwarf_names *names = placer->names;
	struct extent extent = extent_of(names, place, scope);
	if (!extent.file)
		return NULL;
	// A copy that was not inlined may have a symbol and no DWARF entry.
	uint64_t copy = tk_symbol_table_address_of(names->symbols, name);
	if (copy && may_be_copy(names, place, copy, extent))
		return tk_symbol_table_find(names->symbols, copy);

	uint64_t key = tk_hash_add(tk_hash_bytes(name, strlen(name)),
				   tk_hash_bytes(extent.file, strlen(extent.file)));
	uint32_t *newest = tk_map_slot(&placer->by_name, key);
	for (uint32_t row = *newest; row != UINT32_MAX; row = placer->placed.items[row]->namesake) {
		struct tk_placed_function *known = placer->placed.items[row];
		if (is_same(known, place->unit, extent)) {
			known->unit = place->unit;
			return &known->function;
		}
	}

	// Rust calls a closure or the body of an async function "{closure#0}" or "{async_fn#0}".
	TK_AUTO(free)
	char *outer = *name == '{' ? tk_rust_enclosing_function(extent.file, extent.first,
								placer->built_s)
				   : NULL;
	if (outer) {
		TK_AUTO(free) char *whole = tk_format("%s::%s", outer, name);
		name = tk_arena_strndup(&names->arena, whole, strlen(whole));
	}
	struct tk_placed_function *added = tk_arena_alloc(&names->arena, sizeof *added);
	*added = (struct tk_placed_function){
		{name, extent.file, extent.first}, extent, place->unit, *newest};
	*newest = (uint32_t)placer->placed.count;
	TK_PUSH(placer->placed, added);
	return &added->function;
}

const struct tk_source_function *tk_place_inlined(struct tk_placer *placer,
						  struct tk_dwarf_place *place, Dwarf_Die *scope,
						  const struct tk_source_function *function)
{
	if (!function || function->file || tk_symbol_is_mangled(function->name))
		return function;
	uint32_t *row = tk_map_slot(&placer->known, (uintptr_t)function);
	if (*row == UINT32_MAX) {
		// With a copy that was not inlined, it has that one's symbol already.
		Dwarf_Die origin = tk_dwarf_origin(scope);
		const struct tk_source_function *placed =
			tk_dwarf_unit_copy_address(place->unit, &origin)
				? NULL
				: find_place(placer, place, scope, function->name);
		*row = (uint32_t)placer->answers.count;
		TK_PUSH(placer->answers, placed ? placed : function);
	}
	return placer->answers.items[*row];
}

void tk_placer_release(struct tk_placer *placer)
{
	TK_CLEAR(placer->placed);
	TK_CLEAR(placer->answers);
	tk_map_release(&placer->by_name);
	tk_map_release(&placer->known);
}

// Finds the DWARF entries that describe an address.
#include "symbols/dwarf_index.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbols/ranges.h"

#define NO_SCOPE UINT32_MAX

enum {
	MAX_ORIGIN_STEPS = 8
};

// A function or an inlined call.
struct scope {
	Dwarf_Die die;
	uint32_t parent;
};

struct function {
	Dwarf_Die die;
	uint64_t address;
	bool read;
	struct tk_ranges calls; // Values are rows of the unit's `calls`.
};

struct tk_dwarf_unit {
	Dwarf_Off offset; // Of its first entry.
	bool read;
	bool lacks_split_file;
	Dwarf_Die root;
	struct tk_line_table lines;
	struct tk_ranges ranges; // Values are rows of `functions`.
	struct tk_map by_origin; // The same.
	TK_ARRAY(struct function) functions;
	TK_ARRAY(struct scope) calls;
};

struct tk_dwarf_index {
	Dwarf *dwarf;
	struct tk_cursor line_section;
	uint64_t code_start;     // Linkers move discarded code to address 0, which is below this.
	struct tk_ranges ranges; // Values are rows of `units`.
	struct tk_map by_offset; // The same.
	TK_ARRAY(struct tk_dwarf_unit *) units;
	bool has_all_units;
};

static uint32_t unit_row(struct tk_dwarf_index *index, Dwarf_Off offset)
{
	uint32_t *row = tk_map_slot(&index->by_offset, offset);
	if (*row == UINT32_MAX) {
		*row = (uint32_t)index->units.count;
		TK_PUSH(index->units, TK_NEW(struct tk_dwarf_unit, 1));
		index->units.items[*row]->offset = offset;
	}
	return *row;
}

static bool is_code(const struct tk_dwarf_index *index, uint64_t start, uint64_t end)
{
	return start >= index->code_start && start < end;
}

// Returns the start of the first range added, or 0.
static uint64_t add_ranges(const struct tk_dwarf_index *index, Dwarf_Die *die, uint64_t value,
			   struct tk_ranges *out)
{
	Dwarf_Addr base, start, end, first = 0;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (!is_code(index, start, end))
			continue;
		tk_ranges_add(out, start, end, value);
		first = first ? first : start;
	}
	return first;
}

static struct tk_cursor find_line_section(const struct tk_elf_file *file)
{
	Elf_Scn *section = tk_elf_section(file, ".debug_line");
	Elf_Data *unpacked =
		elf_getdata(section ? section : tk_elf_section(file, ".zdebug_line"), NULL);
	return unpacked && unpacked->d_buf ? tk_cursor_over(unpacked->d_buf, unpacked->d_size)
					   : tk_cursor_over(NULL, 0);
}

struct tk_dwarf_index *tk_dwarf_index_create(Dwarf *dwarf, const struct tk_elf_file *file)
{
	struct tk_dwarf_index *index = TK_NEW(struct tk_dwarf_index, 1);
	index->dwarf = dwarf;
	index->line_section = find_line_section(file);
	index->code_start = tk_elf_code_start(file);

	Dwarf_Aranges *listed;
	size_t count;
	if (dwarf_getaranges(dwarf, &listed, &count))
		return index;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;
		if (!dwarf_getarangeinfo(dwarf_onearange(listed, i), &start, &size, &offset) &&
		    is_code(index, start, start + size))
			tk_ranges_add(&index->ranges, start, start + size, unit_row(index, offset));
	}
	tk_ranges_sort(&index->ranges);
	return index;
}

// Clang writes no .debug_aranges, so a program's may cover only some of its units.
static void add_unlisted_units(struct tk_dwarf_index *index)
{
	index->has_all_units = true;
	size_t header_size;
	for (Dwarf_Off at = 0, next;
	     !dwarf_nextcu(index->dwarf, at, &next, &header_size, NULL, NULL, NULL); at = next) {
		Dwarf_Die root;
		if (tk_map_get(&index->by_offset, at + header_size) == UINT32_MAX &&
		    dwarf_offdie(index->dwarf, at + header_size, &root))
			add_ranges(index, &root, unit_row(index, at + header_size), &index->ranges);
	}
	tk_ranges_sort(&index->ranges);
}

void tk_dwarf_index_destroy(struct tk_dwarf_index *index)
{
	if (!index)
		return;
	for (size_t i = 0; i < index->units.count; i++) {
		struct tk_dwarf_unit *unit = index->units.items[i];
		for (size_t f = 0; f < unit->functions.count; f++)
			tk_ranges_release(&unit->functions.items[f].calls);
		tk_line_table_release(&unit->lines);
		tk_ranges_release(&unit->ranges);
		tk_map_release(&unit->by_origin);
		free(unit->functions.items);
		free(unit->calls.items);
		free(unit);
	}
	free(index->units.items);
	tk_ranges_release(&index->ranges);
	tk_map_release(&index->by_offset);
	free(index);
}

Dwarf_Die tk_dwarf_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;
	Dwarf_Attribute link;
	for (int step = 0; step < MAX_ORIGIN_STEPS; step++) {
		if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &link), &next))
			break;
		origin = next;
	}
	return origin;
}

// A walk of a tree of entries, parents first, that enters only those that it is told to.
struct walk {
	TK_ARRAY(struct scope) pending;
};

static void walk_enter(struct walk *walk, Dwarf_Die *die, uint32_t parent)
{
	struct scope child = {.parent = parent};
	if (!dwarf_child(die, &child.die))
		TK_PUSH(walk->pending, child);
}

static bool walk_next(struct walk *walk, struct scope *out)
{
	if (!walk->pending.count) {
		TK_CLEAR(walk->pending);
		return false;
	}
	struct scope *top = &walk->pending.items[walk->pending.count - 1];
	*out = *top;
	if (dwarf_siblingof(&out->die, &top->die))
		walk->pending.count--;
	return true;
}

static bool may_hold_functions(Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		return !dwarf_hasattr(die, DW_AT_declaration);
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_lexical_block:
		return true;
	default:
		return false;
	}
}

static void add_function(const struct tk_dwarf_index *index, struct tk_dwarf_unit *unit,
			 Dwarf_Die *die)
{
	uint32_t row = (uint32_t)unit->functions.count;
	uint64_t address = add_ranges(index, die, row, &unit->ranges);
	if (!address)
		return;
	TK_PUSH(unit->functions, {.die = *die, .address = address});
	*tk_map_slot(&unit->by_origin, (uintptr_t)tk_dwarf_origin(die).addr) = row;
}

static void read_lines(const struct tk_dwarf_index *index, struct tk_dwarf_unit *unit)
{
	Dwarf_Attribute value;
	Dwarf_Word offset;
	struct tk_cursor in = index->line_section;
	if (!dwarf_formudata(dwarf_attr(&unit->root, DW_AT_stmt_list, &value), &offset) &&
	    tk_cursor_bytes(&in, offset))
		tk_line_table_read(&unit->lines, in, index->code_start);
}

static void read_unit(const struct tk_dwarf_index *index, struct tk_dwarf_unit *unit)
{
	unit->read = true;
	uint8_t type;
	Dwarf_Die split;
	if (!dwarf_offdie(index->dwarf, unit->offset, &unit->root) ||
	    dwarf_cu_info(unit->root.cu, NULL, &type, NULL, &split, NULL, NULL, NULL)) {
		unit->root.addr = NULL;
		return;
	}
	unit->lacks_split_file = type == DW_UT_skeleton && !split.addr;
	read_lines(index, unit);

	struct walk walk = {0};
	walk_enter(&walk, type == DW_UT_skeleton && split.addr ? &split : &unit->root, NO_SCOPE);
	for (struct scope at; walk_next(&walk, &at);) {
		if (!may_hold_functions(&at.die))
			continue;
		if (dwarf_tag(&at.die) == DW_TAG_subprogram)
			add_function(index, unit, &at.die);
		walk_enter(&walk, &at.die, NO_SCOPE);
	}
	tk_ranges_sort(&unit->ranges);
}

static void read_calls(const struct tk_dwarf_index *index, struct tk_dwarf_unit *unit,
		       struct function *function)
{
	function->read = true;
	struct walk walk = {0};
	walk_enter(&walk, &function->die, NO_SCOPE);
	for (struct scope at; walk_next(&walk, &at);) {
		int tag = dwarf_tag(&at.die);
		if (tag == DW_TAG_inlined_subroutine) {
			uint32_t row = (uint32_t)unit->calls.count;
			add_ranges(index, &at.die, row, &function->calls);
			TK_PUSH(unit->calls, at);
			walk_enter(&walk, &at.die, row);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			walk_enter(&walk, &at.die, at.parent);
		}
	}
	tk_ranges_sort(&function->calls);
}

// A call's row comes after its caller's, so the innermost has the highest.
static uint32_t innermost_call(const struct tk_ranges *calls, uint64_t address)
{
	const struct tk_range *last = tk_ranges_find(calls, address);
	if (!last)
		return NO_SCOPE;
	uint64_t innermost = last->value;
	for (const struct tk_range *range = last;
	     range > calls->rows.items && range->reach > address;)
		if ((--range)->end > address)
			innermost = TK_MAX(innermost, range->value);
	return (uint32_t)innermost;
}

bool tk_dwarf_index_find(struct tk_dwarf_index *index, uint64_t address, struct tk_dwarf_place *out)
{
	if (!index->has_all_units && !tk_ranges_find(&index->ranges, address))
		add_unlisted_units(index);
	const struct tk_range *range = tk_ranges_find(&index->ranges, address);
	if (!range)
		return false;
	struct tk_dwarf_unit *unit = index->units.items[range->value];
	if (!unit->read)
		read_unit(index, unit);
	if (!unit->root.addr)
		return false;
	out->unit = unit;
	out->root = unit->root;
	out->lacks_split_file = unit->lacks_split_file;
	out->line = tk_line_table_find(&unit->lines, address);
	out->scopes.count = 0;

	range = tk_ranges_find(&unit->ranges, address);
	if (!range)
		return true;
	struct function *function = &unit->functions.items[range->value];
	if (!function->read)
		read_calls(index, unit, function);
	for (uint32_t row = innermost_call(&function->calls, address); row != NO_SCOPE;
	     row = unit->calls.items[row].parent)
		TK_PUSH(out->scopes, unit->calls.items[row].die);
	TK_PUSH(out->scopes, function->die);
	return true;
}

uint64_t tk_dwarf_unit_copy_address(const struct tk_dwarf_unit *unit, const Dwarf_Die *origin)
{
	uint32_t row = tk_map_get(&unit->by_origin, (uintptr_t)origin->addr);
	return row == UINT32_MAX ? 0 : unit->functions.items[row].address;
}

const struct tk_line_table *tk_dwarf_unit_lines(const struct tk_dwarf_unit *unit)
{
	return &unit->lines;
}

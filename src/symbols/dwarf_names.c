// Turns DWARF entries into functions and source paths.
#include "symbols/dwarf_names.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "symbols/symbol_name.h"

void tk_dwarf_names_release(struct tk_dwarf_names *names)
{
	tk_map_release(&names->known);
	TK_CLEAR(names->answers);
	tk_arena_release(&names->arena);
}

static const void *recall(const struct tk_dwarf_names *names, const void *key)
{
	uint32_t row = tk_map_get(&names->known, (uintptr_t)key);
	return row == UINT32_MAX ? NULL : names->answers.items[row];
}

static const void *remember(struct tk_dwarf_names *names, const void *key, const void *answer)
{
	*tk_map_slot(&names->known, (uintptr_t)key) = (uint32_t)names->answers.count;
	TK_PUSH(names->answers, answer);
	return answer;
}

static const char *keep(struct tk_dwarf_names *names, const char *text)
{
	return tk_arena_strndup(&names->arena, text, strlen(text));
}

static const char *text_of(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

uint32_t tk_dwarf_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number)
		       ? 0
		       : (uint32_t)number;
}

// Takes out "." and "dir/..", in place.
static void simplify_path(char *path)
{
	char *floor = path + (*path == '/'), *out = floor;
	for (const char *in = floor; *in;) {
		size_t length = strcspn(in, "/");
		bool up = length == 2 && !strncmp(in, "..", 2);
		size_t with_slash = length + (in[length] == '/');
		if (up && out > floor) {
			for (out--; out > floor && out[-1] != '/';)
				out--;
		} else if (length > 1 || (length && *in != '.')) {
			memmove(out, in, with_slash);
			out += with_slash;
			floor = up ? out : floor;
		}
		in += with_slash;
	}
	*out = 0;
}

const char *tk_dwarf_numbered_file(struct tk_dwarf_names *names, Dwarf_Die *root, uint64_t number)
{
	Dwarf_Files *files;
	const char *path = dwarf_getsrcfiles(root, &files, NULL)
				   ? NULL
				   : dwarf_filesrc(files, number, NULL, NULL);
	const char *known = path ? recall(names, path) : NULL;
	if (known || !path)
		return known;
	// libdw has put the unit's folder before some relative paths, and not before others.
	const char *folder = *path == '/' ? NULL : text_of(root, DW_AT_comp_dir);
	bool whole = !folder || !*folder ||
		     (!strncmp(path, folder, strlen(folder)) && path[strlen(folder)] == '/');
	TK_AUTO(free) char *full = whole ? tk_strdup(path) : tk_format("%s/%s", folder, path);
	simplify_path(full);
	return remember(names, path, keep(names, full));
}

const char *tk_dwarf_file(struct tk_dwarf_names *names, struct tk_dwarf_place *place,
			  Dwarf_Die *die, unsigned attribute)
{
	// The number counts in the file list of the unit that has the attribute, which with dwz or
	// link-time optimisation is not the unit that has the code.
	Dwarf_Attribute value;
	Dwarf_Word number;
	Dwarf_Half version;
	uint8_t type;
	Dwarf_Die root;
	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) ||
	    !dwarf_cu_die(value.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_cu_info(value.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) ||
	    (!number && version < 5))
		return NULL;
	return tk_dwarf_numbered_file(names, type == DW_UT_split_compile ? &place->root : &root,
				      number);
}

// The child of `parent` that is, or holds, `target`.
static bool child_towards(Dwarf_Die *parent, const Dwarf_Die *target, Dwarf_Die *out)
{
	if (dwarf_child(parent, out))
		return false;
	for (Dwarf_Die next; out->addr != target->addr && !dwarf_siblingof(out, &next) &&
			     next.addr <= target->addr;)
		*out = next;
	return true;
}

static const char *scope_name(Dwarf_Die *scope)
{
	const char *name = text_of(scope, DW_AT_name);
	if (name || dwarf_tag(scope) == DW_TAG_lexical_block)
		return name;
	return dwarf_tag(scope) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
}

// GCC gives no mangled name to a C++ function that other files cannot call, and a bare
// "operator()" would say little.
static const char *qualified_name(struct tk_dwarf_names *names, Dwarf_Die *function,
				  const char *name)
{
	Dwarf_Die declared = *function, scope, child;
	Dwarf_Attribute link;
	dwarf_formref_die(dwarf_attr(function, DW_AT_specification, &link), &declared);
	TK_AUTO(buffer) struct tk_buffer out = {0};
	bool going = dwarf_diecu(&declared, &scope, NULL, NULL);
	while (going && child_towards(&scope, &declared, &child) && child.addr != declared.addr) {
		scope = child;
		const char *part = scope_name(&scope);
		bool lambda =
			part && *part == '{' && !strncmp(name, "operator()", strlen("operator()"));
		if (part)
			tk_buffer_printf(&out, "%s::", lambda ? "{lambda}" : part);
	}
	tk_buffer_text(&out, name);
	return keep(names, tk_buffer_string(&out));
}

static bool is_c_plus_plus(Dwarf_Die *die)
{
	Dwarf_Die root;
	int language = dwarf_diecu(die, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

// `symbol` is that of an out-of-line copy, or NULL.
static const char *choose_name(struct tk_dwarf_names *names, Dwarf_Die *origin,
			       const struct tk_source_function *symbol)
{
	const char *name = text_of(origin, DW_AT_linkage_name);
	name = name ? name : text_of(origin, DW_AT_MIPS_linkage_name);
	if (!name) {
		name = text_of(origin, DW_AT_name);
		if (symbol && (!name || tk_symbol_is_mangled(symbol->name)))
			return symbol->name;
		if (name && is_c_plus_plus(origin))
			return qualified_name(names, origin, name);
	}
	if (!name || !*name)
		return NULL;
	if (symbol && name[0] == '_' && !tk_symbol_is_mangled(name))
		return symbol->name;
	return keep(names, tk_symbol_table_known_name(names->symbols, name));
}

const struct tk_source_function *tk_dwarf_function(struct tk_dwarf_names *names,
						   struct tk_dwarf_place *place, Dwarf_Die *scope)
{
	Dwarf_Die origin = tk_dwarf_origin(scope);
	const struct tk_source_function *known = recall(names, origin.addr);
	if (known)
		return known;

	uint64_t copy = tk_dwarf_unit_copy_address(place->unit, &origin);
	const struct tk_source_function *symbol =
		copy ? tk_symbol_table_find(names->symbols, copy) : NULL;
	struct tk_source_function function = {
		.name = choose_name(names, &origin, symbol),
		.file = tk_dwarf_file(names, place, &origin, DW_AT_decl_file),
		.line = tk_dwarf_number(&origin, DW_AT_decl_line),
	};
	if (!function.name)
		return NULL;
	if (!function.file && symbol && !strcmp(symbol->name, function.name))
		return remember(names, origin.addr, symbol);
	struct tk_source_function *kept = tk_arena_alloc(&names->arena, sizeof *kept);
	*kept = function;
	return remember(names, origin.addr, kept);
}

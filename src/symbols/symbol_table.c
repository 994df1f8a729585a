// The functions in ELF symbol tables, by address and by name.
#include "symbols/symbol_table.h"

#include "base/hash.h"
#include "base/index.h"
#include "symbols/symbol_name.h"

struct symbol {
	const char *name;
	const struct tk_source_function *function; // Once it has been asked for.
	uint64_t address;
	uint32_t source; // For a local symbol, its row in `sources` plus one, if that is known.
	bool local;
	bool sized;
	bool lone; // It is from .dynsym, which leaves other functions out.
};

struct tk_symbol_table {
	TK_ARRAY(struct symbol) symbols;
	TK_ARRAY(const char *) sources; // The names of the files that were compiled.
	struct tk_ranges sized;         // Values are rows of `symbols`.
	struct tk_ranges labels;        // The same; each runs to the end of its section.
	struct tk_index by_stem;        // Built when it is first needed.
	struct tk_arena arena;
};

static void add_symbol(struct tk_symbol_table *table, Elf *elf, const GElf_Sym *entry,
		       struct symbol symbol)
{
	int type = GELF_ST_TYPE(entry->st_info);
	bool function = type == STT_FUNC || type == STT_GNU_IFUNC;
	if (entry->st_shndx == SHN_UNDEF || !*symbol.name || (!function && type != STT_NOTYPE))
		return;
	uint64_t end = entry->st_value + entry->st_size;
	if (!function || !entry->st_size) {
		GElf_Shdr section;
		if (!gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR) || strchr("$.", *symbol.name))
			return;
		if (!entry->st_size)
			end = section.sh_addr + section.sh_size;
	}
	symbol.address = entry->st_value;
	symbol.sized = entry->st_size;
	symbol.local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
	symbol.source = symbol.local ? symbol.source : 0;
	tk_ranges_add(symbol.sized ? &table->sized : &table->labels, symbol.address, end,
		      table->symbols.count);
	TK_PUSH(table->symbols, symbol);
}

static void read_section(struct tk_symbol_table *table, Elf *elf, Elf_Scn *section)
{
	GElf_Shdr header;
	if (!section || !gelf_getshdr(section, &header))
		return;
	Elf_Data *entries = elf_getdata(section, NULL);
	struct tk_cursor names = tk_elf_section_bytes(elf_getscn(elf, header.sh_link));
	if (!entries || !tk_cursor_left(&names) || names.end[-1])
		return;

	struct symbol symbol = {.lone = header.sh_type == SHT_DYNSYM};
	GElf_Sym entry;
	for (int row = 1; gelf_getsym(entries, row, &entry); row++) {
		if (entry.st_name >= tk_cursor_left(&names))
			continue;
		symbol.name = (const char *)names.at + entry.st_name;
		if (GELF_ST_TYPE(entry.st_info) != STT_FILE) {
			add_symbol(table, elf, &entry, symbol);
			continue;
		}
		// The linker lists the symbols that it made local under a file with no name.
		TK_PUSH(table->sources, symbol.name);
		symbol.source = *symbol.name ? (uint32_t)table->sources.count : 0;
	}
}

struct tk_symbol_table *tk_symbol_table_create(const struct tk_elf_file *const *files, size_t count)
{
	struct tk_symbol_table *table = TK_NEW(struct tk_symbol_table, 1);
	bool has_full_table = false;
	for (size_t i = 0; i < count; i++) {
		if (!files[i])
			continue;
		Elf_Scn *full =
			has_full_table ? NULL : tk_elf_section_of_type(files[i], SHT_SYMTAB);
		has_full_table |= full != NULL;
		read_section(table, files[i]->elf, full);
		read_section(table, files[i]->elf, tk_elf_section_of_type(files[i], SHT_DYNSYM));
	}
	tk_ranges_sort(&table->sized);
	tk_ranges_sort(&table->labels);
	return table;
}

void tk_symbol_table_destroy(struct tk_symbol_table *table)
{
	if (!table)
		return;
	free(table->symbols.items);
	free(table->sources.items);
	tk_ranges_release(&table->sized);
	tk_ranges_release(&table->labels);
	tk_index_release(&table->by_stem);
	tk_arena_release(&table->arena);
	free(table);
}

const struct tk_ranges *tk_symbol_table_ranges(const struct tk_symbol_table *table)
{
	return &table->sized;
}

// Steps through the symbols that have one stem: see tk_symbol_stem_length().
struct namesakes {
	struct tk_symbol_table *table;
	const char *stem;
	size_t length;
	struct tk_probe probe;
};

static struct namesakes namesakes_of(struct tk_symbol_table *table, const char *name)
{
	struct tk_index *index = &table->by_stem;
	if (!index->count)
		tk_index_reserve(index, table->symbols.count);
	while (index->count < table->symbols.count) {
		const char *other = table->symbols.items[index->count].name;
		struct tk_probe probe =
			tk_index_probe(index, tk_hash_bytes(other, tk_symbol_stem_length(other)));
		tk_index_add(index, &probe, index->count);
	}
	size_t length = tk_symbol_stem_length(name);
	return (struct namesakes){table, name, length,
				  tk_index_probe(index, tk_hash_bytes(name, length))};
}

static struct symbol *next_namesake(struct namesakes *all)
{
	for (uint32_t row; tk_index_next(&all->table->by_stem, &all->probe, &row);) {
		struct symbol *symbol = &all->table->symbols.items[row];
		if (tk_symbol_stem_length(symbol->name) == all->length &&
		    !memcmp(symbol->name, all->stem, all->length))
			return symbol;
	}
	return NULL;
}

// Equal for the symbols that one file's static function gave rise to; 0 for a global one.
static uint64_t owner_of(const struct symbol *symbol)
{
	uint64_t number = tk_symbol_private_number(symbol->name);
	return number ? number << 32 : symbol->source;
}

// 0 unless the symbol belongs to a static function whose name another function has too.
static uint64_t distinction_of(struct tk_symbol_table *table, const struct symbol *symbol)
{
	uint64_t owner = owner_of(symbol);
	if (!owner)
		return 0;
	bool shared = false, has_global = false, has_own_whole = owner >> 32;
	struct namesakes all = namesakes_of(table, symbol->name);
	for (const struct symbol *other; (other = next_namesake(&all));) {
		bool own = owner_of(other) == owner;
		shared |= !own;
		has_global |= !owner_of(other);
		has_own_whole |= own && other->name[all.length] != '.';
	}
	// The parts of a global function are local symbols too.
	return shared && (has_own_whole || !has_global) ? owner : 0;
}

static const struct tk_source_function *function_of(struct tk_symbol_table *table,
						    struct symbol *symbol)
{
	if (symbol->function)
		return symbol->function;
	struct tk_source_function *function = tk_arena_alloc(&table->arena, sizeof *function);
	function->name =
		tk_arena_strndup(&table->arena, symbol->name, tk_symbol_stem_length(symbol->name));
	function->distinction = distinction_of(table, symbol);
	if (function->distinction && function->distinction == symbol->source) {
		const char *source = table->sources.items[symbol->source - 1];
		function->file = tk_arena_strndup(&table->arena, source, strlen(source));
	}
	return symbol->function = function;
}

// Exported names come first, so that a function has one name with or without its debug file.
static struct symbol *best_alias(struct tk_symbol_table *table, const struct tk_ranges *ranges,
				 uint64_t start)
{
	struct symbol *best = NULL;
	const struct tk_range *last = tk_ranges_before(ranges, start);
	for (size_t row = (size_t)(last - ranges->rows.items) + 1;
	     row-- && ranges->rows.items[row].start == start;) {
		struct symbol *symbol = &table->symbols.items[ranges->rows.items[row].value];
		if (!best || (symbol->local != best->local
				      ? best->local
				      : tk_symbol_is_better_known(symbol->name, best->name)))
			best = symbol;
	}
	return best;
}

// The best alias of the one function that has this name, or NULL.
static struct symbol *best_alias_by_name(struct tk_symbol_table *table, const char *name)
{
	const struct symbol *found = NULL;
	struct namesakes all = namesakes_of(table, name);
	for (const struct symbol *symbol; (symbol = next_namesake(&all));) {
		if (!symbol->sized || symbol->name[all.length] == '.')
			continue;
		if (found && found->address != symbol->address)
			return NULL;
		found = symbol;
	}
	return found ? best_alias(table, &table->sized, found->address) : NULL;
}

uint64_t tk_symbol_table_address_of(struct tk_symbol_table *table, const char *name)
{
	const struct symbol *symbol = best_alias_by_name(table, name);
	return symbol ? symbol->address : 0;
}

static bool is_internal(const char *name)
{
	return name[0] == '_' && !tk_symbol_is_mangled(name);
}

const char *tk_symbol_table_known_name(struct tk_symbol_table *table, const char *name)
{
	// Other names are kept: a linker that folds equal code makes aliases of unrelated
	// functions.
	if (!is_internal(name))
		return name;
	const char *plain = strncmp(name, "__GI_", strlen("__GI_")) ? name : name + strlen("__GI_");
	struct symbol *best = best_alias_by_name(table, name);
	if (!best && plain != name)
		best = best_alias_by_name(table, plain);
	return best ? function_of(table, best)->name : plain;
}

const struct tk_source_function *tk_symbol_table_find(struct tk_symbol_table *table,
						      uint64_t address)
{
	const struct tk_range *range = tk_ranges_find(&table->sized, address);
	if (!range)
		return NULL;
	struct symbol *symbol = best_alias(table, &table->sized, range->start);
	if (is_internal(symbol->name) && symbol->name[tk_symbol_stem_length(symbol->name)] == '.') {
		struct symbol *whole = best_alias_by_name(table, symbol->name);
		symbol = whole ? whole : symbol;
	}
	return function_of(table, symbol);
}

const struct tk_source_function *tk_symbol_table_find_label(struct tk_symbol_table *table,
							    uint64_t address,
							    const struct tk_range *unwound)
{
	const struct tk_range *label = tk_ranges_before(&table->labels, address);
	if (!label || label->end <= address)
		return NULL;
	struct symbol *symbol = best_alias(table, &table->labels, label->start);
	if (unwound)
		return unwound->start <= label->start ? function_of(table, symbol) : NULL;
	// Nothing says where it ends, so it runs to the next symbol, if all symbols are known.
	const struct tk_range *sized = tk_ranges_before(&table->sized, address);
	bool interrupted = sized && sized->end > label->start;
	return symbol->lone || interrupted ? NULL : function_of(table, symbol);
}

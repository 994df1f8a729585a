// Finds the files that belong to a build, and refuses those of any other.
#include "symbols/search.h"

#include <elfutils/libdwelf.h>
#include <fts.h>
#include <isa-l/crc.h>
#include <libgen.h>

#include "base/text.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"

struct listed_file {
	char *path;
	char *build_id;
};

struct tk_symbol_search {
	TK_ARRAY(char *) dirs; // NULL-ended.
	bool listed;
	TK_ARRAY(struct listed_file) files; // Every ELF file under `dirs`.
	struct tk_debuginfod servers;
	TK_ARRAY(char *) warnings;
};

// One search for one file.
struct hunt {
	struct tk_symbol_search *search;
	const char *build_id;
	const struct tk_elf_file *binary; // May be NULL.
	GElf_Word crc;                    // Identifies the file where there is no build id.
	bool wants_code;
	struct tk_elf_file *best;
};

enum worth {
	USELESS,
	SYMBOLS_ONLY,
	ALL_THAT_IS_WANTED
};

struct tk_symbol_search *tk_symbol_search_create(const char *const *dirs)
{
	struct tk_symbol_search *search = TK_NEW(struct tk_symbol_search, 1);
	for (; dirs && *dirs; dirs++)
		TK_PUSH(search->dirs, tk_strdup(*dirs));
	TK_PUSH(search->dirs, NULL);
	return search;
}

void tk_symbol_search_destroy(struct tk_symbol_search *search)
{
	if (!search)
		return;
	for (size_t i = 0; i < search->dirs.count; i++)
		free(search->dirs.items[i]);
	for (size_t i = 0; i < search->files.count; i++) {
		free(search->files.items[i].path);
		free(search->files.items[i].build_id);
	}
	for (size_t i = 0; i < search->warnings.count; i++)
		free(search->warnings.items[i]);
	free(search->dirs.items);
	free(search->files.items);
	free(search->warnings.items);
	tk_debuginfod_release(&search->servers);
	free(search);
}

void tk_symbol_search_cancel(struct tk_symbol_search *search)
{
	search->servers.cancelled = true;
}

void tk_symbol_search_warn(struct tk_symbol_search *search, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	TK_PUSH(search->warnings, tk_vformat(format, args));
	va_end(args);
}

char *tk_symbol_search_take_warning(struct tk_symbol_search *search)
{
	if (!search->warnings.count)
		return NULL;
	char **warnings = search->warnings.items, *oldest = warnings[0];
	memmove(warnings, warnings + 1, --search->warnings.count * sizeof *warnings);
	return oldest;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void list_files(struct tk_symbol_search *search)
{
	if (search->listed || !search->dirs.items[0])
		return;
	search->listed = true;
	// Links to folders are not followed, since one may lead to the whole disk.
	FTS *walk =
		fts_open(search->dirs.items, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
	if (!walk)
		return;
	for (FTSENT *entry; (entry = fts_read(walk));) {
		TK_AUTO(elf_file) struct tk_elf_file *file = tk_elf_file_open(entry->fts_path);
		if (file)
			TK_PUSH(search->files, {tk_strdup(file->path), tk_strdup(file->build_id)});
	}
	fts_close(walk);
}

static enum worth worth_of(const struct hunt *hunt, const struct tk_elf_file *file)
{
	if (hunt->wants_code)
		return tk_elf_has_code(file) ? ALL_THAT_IS_WANTED : USELESS;
	// What dwz shares between files may be strings alone.
	if (tk_elf_has_dwarf(file) || tk_elf_section(file, ".debug_str"))
		return ALL_THAT_IS_WANTED;
	return tk_elf_section_of_type(file, SHT_SYMTAB) ? SYMBOLS_ONLY : USELESS;
}

static bool is_over(const struct hunt *hunt)
{
	return worth_of(hunt, hunt->best) == ALL_THAT_IS_WANTED;
}

static bool belongs(const struct hunt *hunt, const struct tk_elf_file *file)
{
	if (*hunt->build_id)
		return !strcmp(file->build_id, hunt->build_id);
	size_t size = 0;
	const char *image = elf_rawfile(file->elf, &size);
	return image && crc32_gzip_refl(0, (const unsigned char *)image, size) == hunt->crc;
}

static TK_PRINTF(2, 3) void try_path(struct hunt *hunt, const char *format, ...)
{
	if (is_over(hunt))
		return;
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *path = tk_vformat(format, args);
	va_end(args);

	TK_AUTO(elf_file) struct tk_elf_file *file = tk_elf_file_open(path);
	if (worth_of(hunt, file) <= worth_of(hunt, hunt->best))
		return;
	if (!belongs(hunt, file)) {
		tk_symbol_search_warn(hunt->search, "%s: not used: it is from another build%s%s",
				      path, hunt->binary ? " of " : "",
				      hunt->binary ? tk_base_name(hunt->binary->path) : "");
		return;
	}
	tk_elf_file_destroy(hunt->best);
	hunt->best = TK_TAKE(file);
}

// A build id may come from a stranger's profile, and becomes part of a path or an address.
static bool is_build_id(const char *text)
{
	return strlen(text) > 2 && !text[strspn(text, "0123456789abcdef")];
}

static void try_build_id(struct hunt *hunt)
{
	const char *id = hunt->build_id, *ending = hunt->wants_code ? "" : ".debug";
	struct tk_symbol_search *search = hunt->search;
	if (!is_build_id(id))
		return;
	for (char **dir = search->dirs.items; *dir; dir++)
		try_path(hunt, "%s/.build-id/%.2s/%s%s", *dir, id, id + 2, ending);
	if (!is_over(hunt))
		list_files(search);
	for (size_t i = 0; i < search->files.count; i++)
		if (!strcmp(search->files.items[i].build_id, id))
			try_path(hunt, "%s", search->files.items[i].path);
	try_path(hunt, TK_SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s%s", id, id + 2, ending);
}

static void try_debug_link(struct hunt *hunt)
{
	const char *link = dwelf_elf_gnu_debuglink(hunt->binary->elf, &hunt->crc);
	if (!link)
		return;
	TK_AUTO(free) char *real_path = realpath(hunt->binary->path, NULL);
	TK_AUTO(free) char *path = tk_strdup(real_path ? real_path : hunt->binary->path);
	const char *folder = dirname(path);
	// The link may have the binary's own name, and then the file is in another folder.
	if (strcmp(link, tk_base_name(hunt->binary->path)) != 0)
		try_path(hunt, "%s/%s", folder, link);
	try_path(hunt, "%s/.debug/%s", folder, link);
	for (char **dir = hunt->search->dirs.items; *dir; dir++)
		try_path(hunt, "%s/%s", *dir, link);
	try_path(hunt, TK_SYSTEM_DEBUG_DIR "%s/%s", folder, link);
}

static void try_servers(struct hunt *hunt)
{
	if (is_over(hunt) || !is_build_id(hunt->build_id))
		return;
	TK_AUTO(free)
	char *path = tk_debuginfod_fetch(&hunt->search->servers,
					 hunt->wants_code ? TK_DEBUGINFOD_EXECUTABLE
							  : TK_DEBUGINFOD_DEBUG_INFO,
					 hunt->build_id);
	if (path)
		try_path(hunt, "%s", path);
}

struct tk_elf_file *tk_search_binary(struct tk_symbol_search *search, const char *build_id)
{
	struct hunt hunt = {.search = search, .build_id = build_id, .wants_code = true};
	try_build_id(&hunt);
	try_servers(&hunt);
	return hunt.best;
}

struct tk_elf_file *tk_search_debug_file(struct tk_symbol_search *search, const char *build_id,
					 const struct tk_elf_file *binary)
{
	struct hunt hunt = {.search = search, .build_id = build_id, .binary = binary};
	try_build_id(&hunt);
	if (binary)
		try_debug_link(&hunt);
	try_servers(&hunt);
	return hunt.best;
}

struct tk_elf_file *tk_search_shared_dwarf(struct tk_symbol_search *search, const char *build_id,
					   const struct tk_elf_file *debug, const char *link)
{
	struct hunt hunt = {.search = search, .build_id = build_id};
	try_build_id(&hunt);
	TK_AUTO(free) char *path = realpath(debug->path, NULL);
	if (*link == '/')
		try_path(&hunt, "%s", link);
	else if (path)
		try_path(&hunt, "%s/%s", dirname(path), link);
	try_servers(&hunt);
	return hunt.best;
}

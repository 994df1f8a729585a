// Supplies a listing with source text and disassembly from this machine's files.
#include "code/supplier.h"

#include <sys/stat.h>

#include "code/addresses.h"
#include "code/disassembly.h"
#include "code/source.h"

struct library {
	bool tried;
	struct tk_binary *binary;
	const char *warning; // Why there is no binary.
	TK_ARRAY(struct tk_machine_code) runs;
};

struct supplier {
	struct tk_code_supplier interface;
	const struct tk_profile *profile;
	struct tk_supplier_options options;
	struct tk_symbol_search *search;
	struct library *libraries;
	TK_ARRAY(struct tk_source_file) sources;
	TK_ARRAY(const char *) source_names; // For each source, its path in the profile.
	struct tk_arena arena;
};

static TK_PRINTF(2, 3) const char *say(struct supplier *supplier, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *text = tk_vformat(format, args);
	va_end(args);
	return tk_arena_strndup(&supplier->arena, text, strlen(text));
}

// 0 if there is no such file.
static int64_t modified_unix_ns(const char *path)
{
	struct stat status;
	return stat(path, &status) ? 0 : tk_modified_unix_ns(&status);
}

// A program that a recorded build makes is newer than the start of the recording, but not its end.
static bool is_after_recording(const struct tk_profile *profile, int64_t unix_ns)
{
	return profile->start_unix_ns > 0 &&
	       unix_ns - profile->duration_ns > profile->start_unix_ns;
}

static const char *check_source(struct supplier *supplier, tk_library_id library,
				const struct tk_source_file *file)
{
	const struct tk_profile *profile = supplier->profile;
	if (is_after_recording(profile, file->modified_unix_ns))
		return say(supplier, "%s: changed after the recording, so its lines may have moved",
			   file->path);
	if (library.i == TK_NONE)
		return NULL;
	const struct tk_library *row = tk_library(profile, library);
	int64_t built_ns = row->managed ? 0 : modified_unix_ns(tk_string(profile, row->path));
	if (built_ns && file->modified_unix_ns > built_ns)
		return say(supplier, "%s: changed after %s was built, so its lines may have moved",
			   file->path, tk_string(profile, row->name));
	return NULL;
}

static const struct tk_source_file *find_source(struct supplier *supplier, const char *path)
{
	for (size_t i = 0; i < supplier->sources.count; i++)
		if (!strcmp(supplier->source_names.items[i], path))
			return &supplier->sources.items[i];
	struct tk_source_file file;
	if (!tk_source_file_read(path, &supplier->options, &file))
		return NULL;
	TK_PUSH(supplier->source_names, say(supplier, "%s", path));
	TK_PUSH(supplier->sources, file);
	return &supplier->sources.items[supplier->sources.count - 1];
}

static struct tk_source_text supply_source(struct tk_code_supplier *interface,
					   tk_library_id library, const char *path)
{
	struct supplier *supplier = (struct supplier *)interface;
	const struct tk_source_file *file = find_source(supplier, path);
	if (!file)
		return (struct tk_source_text){
			.warning = say(supplier,
				       "%s: not found; --source-dir DIR says where the sources are",
				       path)};
	size_t mark = file->size >= 3 && !memcmp(file->bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
	return (struct tk_source_text){file->bytes + mark, file->size - mark,
				       check_source(supplier, library, file)};
}

static void open_library(struct supplier *supplier, tk_library_id id, struct library *library)
{
	const struct tk_profile *profile = supplier->profile;
	const struct tk_library *row = tk_library(profile, id);
	const char *path = tk_string(profile, row->path);
	int64_t modified_ns = modified_unix_ns(path);
	library->tried = true;
	// With no build id, only its age can vouch for a file.
	if (row->build_id.i ||
	    (profile->start_unix_ns && !is_after_recording(profile, modified_ns)))
		library->binary = tk_binary_open(supplier->search, path,
						 tk_string(profile, row->build_id), -1);
	if (library->binary)
		return;
	const char *cause = modified_ns ? "it is not the build that was recorded" : "it is missing";
	if (modified_ns && !row->build_id.i && !profile->start_unix_ns)
		cause = "the profile does not say which build of it ran";
	library->warning = say(supplier, "%s: no instructions: %s%s",
			       *path ? path : tk_string(profile, row->name), cause,
			       row->build_id.i ? "; --symbols DIR says where that build is" : "");
}

static bool holds(const struct tk_machine_code *code, uint64_t address)
{
	const struct tk_instruction *last = &code->instructions[code->count - 1];
	return address >= code->instructions[0].address && address < last->address + last->size;
}

static struct tk_machine_code supply_machine_code(struct tk_code_supplier *interface,
						  tk_library_id id, uint64_t address)
{
	struct supplier *supplier = (struct supplier *)interface;
	const struct tk_profile *profile = supplier->profile;
	struct library *library = &supplier->libraries[id.i];
	if (!library->tried)
		open_library(supplier, id, library);
	if (!library->binary)
		return (struct tk_machine_code){.warning = library->warning};
	for (size_t i = 0; i < library->runs.count; i++)
		if (holds(&library->runs.items[i], address))
			return library->runs.items[i];

	struct tk_machine_code code = {0};
	uint64_t virtual = tk_virtual_address(profile, id, library->binary, address);
	TK_AUTO(error)
	struct tokay_error *error = tk_disassemble(library->binary, virtual, virtual - address,
						   &supplier->arena, &code);
	if (error)
		code.warning =
			say(supplier, "%s: no instructions: %s",
			    tk_string(profile, tk_library(profile, id)->name), error->message);
	else
		TK_PUSH(library->runs, code);
	return code;
}

struct tk_code_supplier *tk_code_supplier_create(const struct tk_profile *profile,
						 const struct tk_supplier_options *options)
{
	struct supplier *supplier = TK_NEW(struct supplier, 1);
	supplier->interface = (struct tk_code_supplier){supply_source, supply_machine_code};
	supplier->profile = profile;
	supplier->options = *options;
	supplier->search = tk_symbol_search_create(options->symbol_dirs);
	supplier->libraries = TK_NEW(struct library, profile->libraries.rows.count);
	return &supplier->interface;
}

void tk_code_supplier_destroy(struct tk_code_supplier *interface)
{
	struct supplier *supplier = (struct supplier *)interface;
	if (!supplier)
		return;
	for (size_t i = 0; i < supplier->profile->libraries.rows.count; i++) {
		tk_binary_destroy(supplier->libraries[i].binary);
		free(supplier->libraries[i].runs.items);
	}
	for (size_t i = 0; i < supplier->sources.count; i++)
		tk_source_file_release(&supplier->sources.items[i]);
	free(supplier->libraries);
	free(supplier->sources.items);
	free(supplier->source_names.items);
	tk_symbol_search_destroy(supplier->search);
	tk_arena_release(&supplier->arena);
	free(supplier);
}

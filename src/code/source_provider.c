// Provides a listing with source text and disassembly from this machine's files.
#include "code/source_provider.h"

#include <sys/stat.h>

#include "code/addresses.h"
#include "code/disassembly.h"
#include "code/packaged_source.h"

struct library {
	bool tried;
	struct tk_binary *binary;
	const char *warning; // Why there is no binary.
	TK_ARRAY(struct tk_machine_code) runs;
};

struct provider {
	struct tk_source_provider interface;
	const struct tk_profile *profile;
	struct tk_source_options options;
	struct tk_symbol_search *search;
	struct library *libraries;
	TK_ARRAY(struct tk_source_file) sources;
	TK_ARRAY(const char *) source_names; // For each source, its path in the profile.
	struct tk_source_tree tree;
	struct tk_arena arena;
};

static TK_PRINTF(2, 3) const char *say(struct provider *provider, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *text = tk_vformat(format, args);
	va_end(args);
	return tk_arena_strndup(&provider->arena, text, strlen(text));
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

static const char *check_source(struct provider *provider, tk_library_id library,
				const struct tk_source_file *file)
{
	const struct tk_profile *profile = provider->profile;
	if (is_after_recording(profile, file->modified_unix_ns))
		return say(provider, "%s: changed after the recording, so its lines may have moved",
			   file->path);
	if (library.i == TK_NONE)
		return NULL;
	const struct tk_library *row = tk_library(profile, library);
	int64_t built_ns = row->managed ? 0 : modified_unix_ns(tk_string(profile, row->path));
	if (built_ns && file->modified_unix_ns > built_ns)
		return say(provider, "%s: changed after %s was built, so its lines may have moved",
			   file->path, tk_string(profile, row->name));
	return NULL;
}

static const struct tk_source_file *find_source(struct provider *provider, const char *path)
{
	for (size_t i = 0; i < provider->sources.count; i++)
		if (!strcmp(provider->source_names.items[i], path))
			return &provider->sources.items[i];
	struct tk_source_file file;
	bool found =
		tk_is_packaged_source(path)
			? tk_packaged_source_read(&provider->tree, path, &provider->options, &file)
			: tk_source_file_read(path, &provider->options, &file);
	if (!found)
		return NULL;
	TK_PUSH(provider->source_names, say(provider, "%s", path));
	TK_PUSH(provider->sources, file);
	return &provider->sources.items[provider->sources.count - 1];
}

static struct tk_source_text provide_source(struct tk_source_provider *interface,
					    tk_library_id library, const char *path)
{
	struct provider *provider = (struct provider *)interface;
	const struct tk_source_file *file = find_source(provider, path);
	if (!file)
		return (struct tk_source_text){
			.warning = say(provider,
				       "%s: not found; --source-dir DIR says where the sources are",
				       path)};
	size_t mark = file->size >= 3 && !memcmp(file->bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
	return (struct tk_source_text){file->bytes + mark, file->size - mark,
				       check_source(provider, library, file)};
}

static void open_library(struct provider *provider, tk_library_id id, struct library *library)
{
	const struct tk_profile *profile = provider->profile;
	const struct tk_library *row = tk_library(profile, id);
	const char *path = tk_string(profile, row->path);
	int64_t modified_ns = modified_unix_ns(path);
	library->tried = true;
	// With no build id, a file is trusted only if it is older than the recording.
	if (row->build_id.i ||
	    (profile->start_unix_ns && !is_after_recording(profile, modified_ns)))
		library->binary = tk_binary_open(provider->search, path,
						 tk_string(profile, row->build_id), -1);
	if (library->binary)
		return;
	const char *cause = modified_ns ? "it is not the build that was recorded" : "it is missing";
	if (modified_ns && !row->build_id.i && !profile->start_unix_ns)
		cause = "the profile does not say which build of it ran";
	library->warning = say(provider, "%s: no instructions: %s%s",
			       *path ? path : tk_string(profile, row->name), cause,
			       row->build_id.i ? "; --symbols DIR says where that build is" : "");
}

static bool holds(const struct tk_machine_code *code, uint64_t address)
{
	const struct tk_instruction *last = &code->instructions[code->count - 1];
	return address >= code->instructions[0].address && address < last->address + last->size;
}

static struct tk_machine_code provide_machine_code(struct tk_source_provider *interface,
						   tk_library_id id, uint64_t address)
{
	struct provider *provider = (struct provider *)interface;
	const struct tk_profile *profile = provider->profile;
	struct library *library = &provider->libraries[id.i];
	if (!library->tried)
		open_library(provider, id, library);
	if (!library->binary)
		return (struct tk_machine_code){.warning = library->warning};
	for (size_t i = 0; i < library->runs.count; i++)
		if (holds(&library->runs.items[i], address))
			return library->runs.items[i];

	struct tk_machine_code code = {0};
	uint64_t virtual = tk_virtual_address(profile, id, library->binary, address);
	TK_AUTO(error)
	struct tokay_error *error = tk_disassemble(library->binary, virtual, virtual - address,
						   &provider->arena, &code);
	if (error)
		code.warning =
			say(provider, "%s: no instructions: %s",
			    tk_string(profile, tk_library(profile, id)->name), error->message);
	else
		TK_PUSH(library->runs, code);
	return code;
}

struct tk_source_provider *tk_source_provider_create(const struct tk_profile *profile,
						     const struct tk_source_options *options)
{
	struct provider *provider = TK_NEW(struct provider, 1);
	provider->interface = (struct tk_source_provider){provide_source, provide_machine_code};
	provider->profile = profile;
	provider->options = *options;
	provider->search = tk_symbol_search_create(options->symbol_dirs);
	provider->libraries = TK_NEW(struct library, profile->libraries.rows.count);
	return &provider->interface;
}

void tk_source_provider_destroy(struct tk_source_provider *interface)
{
	struct provider *provider = (struct provider *)interface;
	if (!provider)
		return;
	for (size_t i = 0; i < provider->profile->libraries.rows.count; i++) {
		tk_binary_destroy(provider->libraries[i].binary);
		free(provider->libraries[i].runs.items);
	}
	for (size_t i = 0; i < provider->sources.count; i++)
		tk_source_file_release(&provider->sources.items[i]);
	tk_source_tree_release(&provider->tree);
	free(provider->libraries);
	free(provider->sources.items);
	free(provider->source_names.items);
	tk_symbol_search_destroy(provider->search);
	tk_arena_release(&provider->arena);
	free(provider);
}

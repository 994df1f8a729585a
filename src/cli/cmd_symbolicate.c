// tokay symbolicate: names a profile's addresses from symbols that arrived later.
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "analysis/unnamed.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/folders.h"
#include "code/symbolicate.h"
#include "formats/open.h"
#include "formats/output/file.h"
#include "report/quality.h"
#include "store/store.h"

enum {
	OPTION_SYMBOLS = TK_FIRST_LONG_KEY
};

struct settings {
	struct tk_folders symbols;
	const char *output;
};

static void tk_auto_settings(struct settings *settings)
{
	tk_folders_release(&settings->symbols);
}

static const struct argp_option options[] = {
	{"symbols", OPTION_SYMBOLS, "DIR", 0,
	 "Search DIR, at any depth, for unstripped binaries and debug files. May repeat."},
	{"output", 'o', "OUT", 0, "Write the result to OUT, or with - to standard output"},
	{0},
};

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	struct settings *settings = context;
	if (option->key == OPTION_SYMBOLS)
		return tk_folders_add(&settings->symbols, value);
	settings->output = value;
	return NULL;
}

static const struct tk_option_group own = {.options = options, .set = set_option};

// Gives a file a second name, so that it survives being replaced. No older file is touched.
static struct tokay_error *keep_old_file(const char *path)
{
	struct stat status;
	TK_AUTO(free) char *real = realpath(path, NULL);
	if (!real || stat(real, &status) || !S_ISREG(status.st_mode))
		return NULL;
	for (unsigned number = 1;; number++) {
		TK_AUTO(free)
		char *old = number == 1 ? tk_format("%s.old", real)
					: tk_format("%s.old.%u", real, number);
		if (!lstat(old, &status))
			continue;
		// Not every file system has links.
		if (link(real, old) && rename(real, old))
			return tk_error_os(errno, path, "cannot keep the old file");
		tk_log(TK_LOG_NOTE, "the old %s is kept as %s", path, tk_base_name(old));
		return NULL;
	}
}

static struct tokay_error *save(const struct tk_profile *profile, const char *path, bool is_stream)
{
	TK_AUTO(output) struct tk_output *output = NULL;
	TK_TRY(tk_output_open(path, false, &output));
	if (tk_output_is_terminal(output))
		return tk_error_usage("a recording is binary; write it to a file or a pipe");
	TK_TRY(tk_store_save(profile, TK_STORE_ZSTD, &output->buffer));
	if (!is_stream)
		TK_TRY(keep_old_file(path));
	return tk_output_commit(output);
}

static void put_row(struct tk_buffer *out, const struct tk_profile *profile, tk_library_id id,
		    struct tk_library_naming counts, uint32_t unnamed)
{
	if (!counts.named && !counts.detailed && !unnamed)
		return;
	if (!out->size)
		tk_buffer_text(out, "      Addresses\n  Named  +Lines  Unnamed  Library\n");
	tk_buffer_printf(out, "%7u %7u %8u  ", counts.named, counts.detailed, unnamed);
	if (id.i == TK_NONE) {
		tk_buffer_text(out, "(outside any library)\n");
		return;
	}
	const struct tk_library *library = tk_library(profile, id);
	tk_put_terminal_text(out, tk_string(profile, library->name));
	if (unnamed) {
		tk_buffer_text(out, library->build_id.i ? "  (build id " : "  (no build id");
		tk_put_terminal_text(out, tk_string(profile, library->build_id));
		tk_buffer_byte(out, ')');
	}
	tk_buffer_byte(out, '\n');
}

struct outcome {
	bool gained;
	bool lacks_symbols; // Of a library, so that finding them would help.
};

// Puts a line for each library that had something to gain.
static struct outcome put_table(struct tk_buffer *out, const struct tk_profile *profile,
				const struct tk_library_naming *counts)
{
	// The last entry is for no library.
	uint32_t libraries = (uint32_t)profile->libraries.rows.count;
	TK_AUTO(free) uint32_t *unnamed = TK_NEW(uint32_t, libraries + 1);
	tk_unnamed_list list = tk_find_unnamed(profile);
	for (size_t i = 0; i < list.count; i++)
		unnamed[TK_MIN(list.items[i].library.i, libraries)] = list.items[i].addresses;
	free(list.items);

	struct outcome outcome = {0};
	for (uint32_t row = 0; row < libraries; row++) {
		put_row(out, profile, (tk_library_id){row}, counts[row], unnamed[row]);
		outcome.gained |= counts[row].named || counts[row].detailed;
		outcome.lacks_symbols |= unnamed[row] > 0;
	}
	put_row(out, profile, TK_NO_LIBRARY, (struct tk_library_naming){0}, unnamed[libraries]);
	return outcome;
}

static struct tokay_error *load(const char *path, const char *const *symbol_dirs,
				struct tk_profile **out)
{
	struct tk_open_options how = {.as_stored = true, .symbol_dirs = symbol_dirs};
	TK_TRY(tk_open(path, &how, out));
	for (size_t i = 0; i < (*out)->warnings.count; i++)
		tk_log(TK_LOG_WARNING, "%s: %s", path, tk_string(*out, (*out)->warnings.items[i]));
	return NULL;
}

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(settings) struct settings settings = {0};
	TK_TRY(tk_apply_options(call, &own, &settings));
	const char *input = call->operands[0];
	if (!settings.output && !strcmp(input, "-"))
		return tk_error_usage("say where to write, with -o OUT");

	TK_AUTO(profile) struct tk_profile *profile = NULL;
	TK_TRY(load(input, settings.symbols.paths.items, &profile));
	bool is_recording = !strcmp(tk_string(profile, profile->format), "tokay");
	TK_AUTO(free)
	char *output = settings.output ? tk_strdup(settings.output)
				       : tk_format("%s%s", input, is_recording ? "" : ".tokay");
	bool is_stream = !strcmp(output, "-");

	TK_AUTO(free) struct tk_library_naming *counts = NULL;
	TK_TRY(tk_symbolicate(profile, settings.symbols.paths.items, &counts));
	TK_AUTO(buffer) struct tk_buffer table = {0};
	struct outcome outcome = put_table(&table, profile, counts);
	if (!is_stream && call->verbosity >= 0)
		tk_buffer_put(call->out, table.data, table.size);
	TK_TRY(tk_buffer_flush(call->out));

	if (!outcome.gained && outcome.lacks_symbols)
		return tk_error(
			"%s: found no symbols with the build id of a library that lacks names",
			input);
	TK_AUTO(free) char *unnamed = tk_explain_unnamed(profile);
	if (unnamed)
		tk_log(TK_LOG_NOTE, "%s: %s", input, unnamed);
	else if (!outcome.gained)
		tk_log(TK_LOG_NOTE, "%s: no library has an address that lacks a name", input);
	if (!outcome.gained && !settings.output)
		return NULL;
	TK_TRY(save(profile, output, is_stream));
	if (!is_stream)
		tk_log(TK_LOG_NOTE, "wrote %s", output);
	return NULL;
}

const struct tk_command tk_cmd_symbolicate = {
	.name = "symbolicate",
	.summary = "Name the addresses of a recording made without symbols",
	.description = "Libraries are matched by build id, in the folders given, in /usr/lib/debug "
		       "and on the servers in DEBUGINFOD_URLS. A recording is replaced, and the "
		       "old one kept as FILE.old. Any other profile gives FILE.tokay.",
	.operands = "FILE",
	.groups = {&own},
	.examples = {{"tokay symbolicate profile.tokay --symbols build/",
		      "Name a stripped build's functions"},
		     {"tokay symbolicate profile.json.gz -o named.tokay",
		      "Name a profile from samply"}},
	.run = run,
};

// The file that `export` or `merge` writes.
#include "cli/destination.h"

#include <sys/stat.h>

#include "base/log.h"
#include "base/nearest.h"
#include "cli/progress.h"
#include "formats/input/slice.h"
#include "formats/output/private.h"
#include "formats/output/wait_markers.h"

#define ROW(name) extern const struct tk_exporter tk_export_##name;
#include "export_table.inc"
#undef ROW

static const struct tk_exporter *const formats[] = {
#define ROW(name) &tk_export_##name,
#include "export_table.inc"
#undef ROW
};

enum {
	OPTION_TO = TK_FIRST_LONG_KEY,
	OPTION_STRIP_PRIVATE,
};

static struct argp_option options[] = {
	{"to", OPTION_TO, "FORMAT"},
	{"output", 'o', "OUT", 0,
	 "Write to OUT, or with - to standard output. A name that ends in .gz is gzipped."},
	{"strip-private", OPTION_STRIP_PRIVATE, NULL, 0,
	 "Remove command lines, host and user names, home paths, marker text and URLs"},
	{0},
};

static const struct argp_option *make_options(void)
{
	static struct tk_buffer to_help;
	if (!options[0].doc) {
		tk_buffer_text(&to_help, "The format, unless OUT's name tells it:");
		for (size_t i = 0; i < TK_COUNT(formats); i++)
			tk_buffer_printf(&to_help, "\n%s: %s", formats[i]->name,
					 formats[i]->summary);
		options[0].doc = tk_buffer_string(&to_help);
	}
	return options;
}

static struct tokay_error *find_format(const char *name, const struct tk_exporter **out)
{
	const char *names[TK_COUNT(formats) + 1] = {0};
	for (size_t i = 0; i < TK_COUNT(formats); i++)
		names[i] = formats[i]->name;
	int chosen;
	TK_TRY(tk_parse_choice(name, names, &chosen));
	*out = formats[chosen];
	return NULL;
}

static struct tokay_error *set_option(void *settings, const struct argp_option *option,
				      const char *value)
{
	struct tk_destination *destination = settings;
	if (option->key == OPTION_TO)
		return find_format(value, &destination->format);
	if (option->key == OPTION_STRIP_PRIVATE)
		destination->strip_private = true;
	else
		destination->path = value;
	return NULL;
}

const struct tk_option_group tk_destination_options = {.make_options = make_options,
						       .set = set_option};
const struct tk_option_group tk_recording_destination_options = {.options = options + 1,
								 .set = set_option};

// The longest suffix wins, as ".speedscope.json" does over ".json".
static const struct tk_exporter *format_by_suffix(struct tk_slice path)
{
	const struct tk_exporter *found = NULL;
	for (size_t i = 0; i < TK_COUNT(formats); i++)
		if (formats[i]->suffix && tk_slice_ends_with(path, formats[i]->suffix) &&
		    (!found || strlen(formats[i]->suffix) > strlen(found->suffix)))
			found = formats[i];
	return found;
}

// Nearly any export loses something, so refuse to overwrite the file that is being read.
static struct tokay_error *refuse_to_replace_input(const struct tk_invocation *call,
						   const char *path)
{
	struct stat output, input;
	if (!strcmp(path, "-") || stat(path, &output) || !S_ISREG(output.st_mode))
		return NULL;
	for (char **operand = call->operands; *operand; operand++)
		if (!stat(*operand, &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return tk_error_usage("%s: is an input too, and would be lost; give the "
					      "output another name",
					      path);
	return NULL;
}

struct tokay_error *tk_destination_open(const struct tk_invocation *call,
					const struct tk_option_group *group,
					struct tk_destination *out)
{
	TK_TRY(tk_apply_options(call, group, out));
	if (group == &tk_recording_destination_options)
		out->format = &tk_export_tokay;
	if (!out->path)
		return tk_error_usage("say where to write: -o FILE, or -o - for standard output");
	struct tk_slice name = {out->path, out->path + strlen(out->path)};
	bool gzip = tk_slice_ends_with(name, ".gz");
	name.end -= gzip ? strlen(".gz") : 0;
	if (!out->format)
		out->format = format_by_suffix(name);
	if (!out->format)
		return tk_error_usage("the name '%s' does not tell the format; give it with --to",
				      out->path);

	TK_TRY(refuse_to_replace_input(call, out->path));
	TK_TRY(tk_output_open(out->path, gzip || out->format->gzipped, &out->output));
	if (out->format->binary && tk_output_is_terminal(out->output))
		return tk_error_usage("the %s format is binary; write it to a file or a pipe",
				      out->format->name);
	return NULL;
}

struct tokay_error *tk_destination_write(struct tk_destination *destination,
					 struct tk_profile *profile, const char *title,
					 const char *query)
{
	if (tk_output_is_terminal(destination->output))
		tk_progress_end();
	else
		tk_progress_step(TK_STEP_WRITE, destination->path);
	struct tk_export job = {.profile = profile, .title = title, .query = query};
	TK_AUTO(profile) struct tk_profile *stripped = NULL;
	if (destination->strip_private) {
		TK_TRY(tk_strip_private(profile, getenv("HOME"), &stripped));
		job = (struct tk_export){.profile = stripped, .title = "Profile", .query = ""};
	}
	if (destination->format->marks_waits)
		TK_TRY(tk_add_wait_markers(stripped ? stripped : profile));
	job.view = destination->view;
	TK_TRY(destination->format->write(&job, &destination->output->buffer));
	TK_TRY(tk_output_commit(destination->output));
	tk_progress_end();
	tk_log(TK_LOG_VERBOSE, "wrote %s as %s", destination->path, destination->format->name);
	return NULL;
}

void tk_destination_release(struct tk_destination *destination)
{
	tk_output_destroy(destination->output);
}

// The file that `export` or `merge` writes: its options, its format, and the writing.
#pragma once

#include "cli/command.h"
#include "formats/export.h"
#include "formats/output/file.h"

struct tk_destination {
	const char *path;
	const struct tk_exporter *format;
	bool strip_private;
	const char *view; // As in struct tk_export.
	struct tk_output *output;
};

// -o, --to and --strip-private.
extern const struct tk_option_group tk_destination_options;
// Without --to, for a command that always writes a recording.
extern const struct tk_option_group tk_recording_destination_options;

// Reads the options and opens the file, so that a mistake shows before any slow work. Without --to
// the format follows from the file's name. `group` is the one above that the command has.
TK_MUST_USE struct tokay_error *tk_destination_open(const struct tk_invocation *call,
						    const struct tk_option_group *group,
						    struct tk_destination *out);

// May change the profile. `title` and `query` are as in struct tk_export.
TK_MUST_USE struct tokay_error *tk_destination_write(struct tk_destination *destination,
						     struct tk_profile *profile, const char *title,
						     const char *query);

// TK_AUTO(destination) calls it.
void tk_destination_release(struct tk_destination *destination);
#define tk_auto_destination tk_destination_release

// What a foreign format's writer provides. The file export_NAME.c defines tk_export_NAME, and is
// found by the build.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

// The query has been applied, and what is private removed, before a writer sees the profile.
struct tk_export {
	const struct tk_profile *profile; // Finished. Its default value is the one asked for.
	const char *title;                // The name of the file that it came from.
	const char *query;                // The query's flags, each after a space; may be empty.
	const char *view; // For HTML: what follows the # of the viewer's URL. May be NULL.
};

struct tk_exporter {
	const char *name;    // For --to.
	const char *summary; // For --help.
	const char *suffix;  // An output whose name ends so needs no --to. May be NULL.
	// The format tells states apart, so it gets all of them unless the query names some.
	bool keeps_states;
	// The format has several values, so it gets the streams as Go's four heap values.
	bool has_heap_values;
	bool marks_waits; // It gets each wait as markers; see formats/output/wait_markers.h.
	bool binary;      // It is not written to a terminal.
	bool gzipped;     // Whatever the output is called.

	// The caller flushes `out`, and gzips it for a name that ends in ".gz". Tables may have
	// rows that no sample uses.
	struct tokay_error *(*write)(const struct tk_export *job, struct tk_buffer *out);
};

// Writes a file so that it appears whole or not at all.
#pragma once

#include "base/buffer.h"

struct tk_output {
	struct tk_buffer buffer; // What goes in the file.
	bool skips_sync; // For a writer that cannot wait for the disk, and replaces no file.

	// The rest is private.
	const char *path;
	int fd;
	char *temporary; // NULL for a stream, which cannot be replaced.
	bool has_temporary_name;
	char *target;
	struct z_stream_s *gzip;
};

// `path` may be "-", for standard output, or name a device or a pipe. It must outlive the output.
TK_MUST_USE struct tokay_error *tk_output_open(const char *path, bool gzip, struct tk_output **out);

bool tk_output_is_terminal(const struct tk_output *output);

// Gives the file its name. An error names the file.
TK_MUST_USE struct tokay_error *tk_output_commit(struct tk_output *output);

// Unless it was committed, this leaves no trace of the file, and an older one as it was.
void tk_output_destroy(struct tk_output *output);
TK_DEFINE_AUTO(output, struct tk_output)

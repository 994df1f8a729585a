// The file that a recording goes to. An earlier one is moved aside only once there is a new one.
#pragma once

#include "base/error.h"
#include <time.h>

struct tk_record_file {
	int fd;
	char *path;
	char *shown_path; // As the user spelled it, unless it has had to take another name.
	struct timespec opened;
	bool is_named_file;   // Not memory, a device or a pipe.
	char *temporary_path; // Where it is until tk_record_file_publish(); NULL for a device or
			      // pipe.
};

// Fails now if the file cannot be written. With no `path`, it is in memory.
TK_MUST_USE struct tokay_error *tk_record_file_open(const char *path, struct tk_record_file *out);

// Gives the file its name. What had that name becomes FILE.old, unless it is a recording that
// overlaps this one in time: this one is then NAME-2.tokay, NAME-3.tokay, and so on.
TK_MUST_USE struct tokay_error *tk_record_file_publish(struct tk_record_file *output);

// Call it when the recording is complete. If the file has been deleted or moved, as by `git clean`,
// it is written again, with its folder.
TK_MUST_USE struct tokay_error *tk_record_file_restore(struct tk_record_file *output);

// Puts `successor` in the place of `output`, under its name and descriptor, and releases it.
TK_MUST_USE struct tokay_error *tk_record_file_replace(struct tk_record_file *output,
						       struct tk_record_file *successor);

// Closes it, and removes it if it was never published.
void tk_record_file_release(struct tk_record_file *output);

// Whether `path` is a regular file that is neither empty nor known to be a recording.
bool tk_is_other_than_recording(const char *path);

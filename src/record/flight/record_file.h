// The file that a recording goes to. An earlier one is moved aside only once there is a new one.
#pragma once

#include "base/error.h"

struct tk_record_file {
	int fd;
	char *path;
	char *temporary_path; // Where it is until tk_record_file_publish(); NULL for a device or
			      // pipe.
};

// Fails now if the file cannot be written. With no `path`, it is in memory.
TK_MUST_USE struct tokay_error *tk_record_file_open(const char *path, struct tk_record_file *out);

// Gives the file its name. What had that name becomes FILE.old.
TK_MUST_USE struct tokay_error *tk_record_file_publish(struct tk_record_file *output);

// Puts `successor` in the place of `output`, under its name and descriptor, and releases it.
TK_MUST_USE struct tokay_error *tk_record_file_replace(struct tk_record_file *output,
						       struct tk_record_file *successor);

// Closes it, and removes it if it was never published.
void tk_record_file_release(struct tk_record_file *output);

// Whether `path` is a regular file that is neither empty nor known to be a recording.
bool tk_is_other_than_recording(const char *path);

// The file that a recording goes to. An earlier one is moved aside only once there is a new one.
#pragma once

#include "base/error.h"
#include <time.h>

struct tk_record_file {
	int fd;             // Has all that was written.
	int mirror_fd;      // See tk_record_file_protect(); -1 if `fd` itself has the name.
	bool was_disturbed; // Something else has written to the one with the name.
	char *path;
	char *shown_path; // As the user spelled it, unless it has had to take another name.
	struct timespec opened;
	bool is_named_file;   // Not memory, a device or a pipe.
	char *temporary_path; // Where it is until tk_record_file_publish(); NULL for a device or
			      // pipe.
};

#define TK_NO_RECORD_FILE ((struct tk_record_file){.fd = -1, .mirror_fd = -1})

// Fails now if the file cannot be written. With no `path`, it is in memory.
TK_MUST_USE struct tokay_error *tk_record_file_open(const char *path, struct tk_record_file *out);

// The program can write to any file that has a name. So from now on the recording goes to one
// without, in the same folder, and the named one only mirrors it. Call it before the first write.
void tk_record_file_protect(struct tk_record_file *output);

// Appends. A file that something else has written to is left as it is, which is an error unless it
// is only the mirror.
TK_MUST_USE struct tokay_error *tk_record_file_write(struct tk_record_file *output,
						     const void *data, size_t size);

// Whether `path` leads to it.
bool tk_record_file_is_at(const struct tk_record_file *output, const char *path);

// Gives the file its name. What had that name becomes FILE.old, unless it is a recording that
// overlaps this one in time: this one is then NAME-2.tokay, NAME-3.tokay, and so on.
TK_MUST_USE struct tokay_error *tk_record_file_publish(struct tk_record_file *output);

// Call it when the recording is complete. If the file has been deleted or moved, as by `git clean`,
// or written to, it is written again, with its folder. What the program wrote becomes FILE.old.
TK_MUST_USE struct tokay_error *tk_record_file_restore(struct tk_record_file *output);

// Puts `successor` in the place of `output`, under its descriptor, and releases it. It gets the
// name too, unless the program has taken that for a file of its own.
TK_MUST_USE struct tokay_error *tk_record_file_replace(struct tk_record_file *output,
						       struct tk_record_file *successor);

// Closes it, and removes it if it was never published. TK_AUTO(record_file) calls it.
void tk_record_file_release(struct tk_record_file *output);
#define tk_auto_record_file tk_record_file_release

// Whether `path` is a regular file that is neither empty nor known to be a recording.
bool tk_is_other_than_recording(const char *path);

// The contents of an executable or library, as they were when a process mapped it.
//
// An open descriptor survives deletion, but not a write to the file, so a file that may well be
// rewritten is copied into memory. Any thread may use these functions.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/macros.h"

enum tk_file_status {
	TK_FILE_OPEN,   // `fd` is the file itself.
	TK_FILE_COPIED, // `fd` is a copy, which cannot change.
	// The file could not be had. `fd` is an ELF file with the exported symbols, which the
	// process still had in memory.
	TK_FILE_EXPORTS,
	// With these, `fd` is -1.
	TK_FILE_NO_DESCRIPTOR, // It was at `path`, but tokay had no descriptor to spare.
	TK_FILE_OVERWRITTEN,
	TK_FILE_MISSING,
};

// It is shared by counting references, and never changes.
struct tk_binary_file {
	enum tk_file_status status;
	int fd;
	char *path;        // As tokay sees it. May be NULL.
	struct stat state; // Of the file itself, if that was found.
	uint64_t version;  // Differs between files, and between two contents of one file.
	unsigned references;
};

// These take `fd`, and give NULL if it is not a regular file. The second copies the file if it is
// small and outside the system's folders, up to 256 MB for all files at once.
struct tk_binary_file *tk_binary_file_adopt(int fd);
struct tk_binary_file *tk_binary_file_preserve(int fd);

// For the statuses from TK_FILE_EXPORTS on. It takes `fd`, which may be -1.
struct tk_binary_file *tk_binary_file_stand_in(enum tk_file_status status, int fd,
					       uint64_t version);

// Opens and preserves the regular file at `path`, if it has that inode; 0 accepts any. Else NULL.
struct tk_binary_file *tk_binary_file_open(const char *path, uint64_t inode);

// These add and drop a reference, and accept NULL.
struct tk_binary_file *tk_binary_file_share(struct tk_binary_file *file);
void tk_binary_file_destroy(struct tk_binary_file *file);
TK_DEFINE_AUTO(binary_file, struct tk_binary_file)

// Whether `fd` still holds the whole file as it was first seen. `file` may be NULL.
bool tk_binary_file_is_intact(const struct tk_binary_file *file);

// Whether it was written to between a time on CLOCK_MONOTONIC and being opened. Without a build id
// to go by, any change to the inode counts, since `cp -p` leaves an old time of modification.
bool tk_binary_file_changed_since(const struct tk_binary_file *file, uint64_t time_ns,
				  bool has_build_id);

// Takes off what the kernel adds to the path of a deleted file.
void tk_trim_deleted(char *path);

// The path of the file that a link in /proc stands for, or NULL. Free it.
char *tk_read_file_link(const char *format, ...) TK_PRINTF(1, 2);

// Whether the path is in a folder that only the system's installer writes to.
bool tk_is_system_path(const char *path);

// How many descriptors one holder of these files may keep: `wanted`, or fewer under a low limit.
size_t tk_binary_files_allowance(size_t wanted);
// Whether tokay holds so many files, or copies, that those which are not needed should go.
bool tk_binary_files_are_crowded(void);

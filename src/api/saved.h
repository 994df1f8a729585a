// A complete recording that the recorder has handed over, and the function that saves it.
#pragma once

#include <stddef.h>

// It is mapped, since the program may close any descriptor. Zeroed, there is none.
struct tk_saved {
	void *bytes;
	size_t size;
};

// Takes `fd`, which may be -1.
struct tk_saved tk_saved_map(int fd);
void tk_saved_release(struct tk_saved *saved);

// Returns an error, or NULL. What had the name is replaced only by a whole file.
const char *tk_saved_write(struct tk_saved saved, const char *path);

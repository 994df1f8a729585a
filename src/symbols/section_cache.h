// Keeps the unpacked debug sections of the system's small libraries for the next run of tokay.
// Unpacking libc's would otherwise be most of the work of a short recording.
//
// They are files in this user's runtime folder, named for the hash of their compressed bytes. The
// least recently used ones are deleted when they take over 64 MB.
#pragma once

#include "base/cursor.h"

// Maps the `size` bytes that `packed` unpacks to, or returns NULL if they are not kept.
void *tk_section_cache_map(struct tk_cursor packed, size_t size);

void tk_section_cache_add(struct tk_cursor packed, const void *bytes, size_t size);

// Whether a section that unpacks to `size`, in the file at `path`, belongs in the cache.
bool tk_section_cache_takes(const char *path, size_t size);

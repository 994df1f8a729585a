// Writes markers, counters and thread names to the calling thread's event ring. Without a
// recording, or in a thread that the agent does not know, these do nothing. Strings are copied.
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <tokay.h>

// The marker's stack, if it asks for one, leaves out the frames below `caller_sp`.
void tk_marker_write(const struct tokay_marker *marker, uintptr_t caller_sp);
// The same for an instant with nothing but a name.
void tk_marker_write_name(const char *name);

// Returns 0 if it is not recorded. Any thread may close it.
uint64_t tk_span_open(const struct tokay_marker *marker, uintptr_t caller_sp);
void tk_span_close(uint64_t span);

void tk_counter_write(const char *name, const char *unit, bool cumulative, double value);

// A name of any length, which the kernel's short one no longer replaces. `tid` is any thread of the
// process, or 0 for the caller.
void tk_name_thread(pid_t tid, const char *name);

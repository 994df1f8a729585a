// A perf event on the command that all its descendants inherit, with rings of its own.
#pragma once

#include "base/alloc.h"
#include "record/sources/perf/rings.h"

struct tk_inherited_event {
	struct tk_perf_rings *rings;
	TK_ARRAY(int) fds; // One for each CPU.
};

// `out` starts zeroed, and stays so on failure. The sizes are as for tk_perf_rings_create().
bool tk_inherited_event_open(struct tk_inherited_event *out, const struct perf_event_attr *attr,
			     pid_t pid, size_t wanted_bytes, size_t least_bytes);
void tk_inherited_event_close(struct tk_inherited_event *event);

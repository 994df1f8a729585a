// Names the code that a recorded process generated, from its jitdump file or /tmp/perf-PID.map.
#pragma once

#include <sys/types.h>

#include "symbols/jit_map.h"

// `parent` is the code of the process that it was forked from, or NULL, and must outlive it.
struct tk_perfdata_jit *tk_perfdata_jit_create(pid_t pid, struct tk_perfdata_jit *parent);
void tk_perfdata_jit_destroy(struct tk_perfdata_jit *jit);

// A runtime maps its jitdump file, so that perf notes the path.
bool tk_is_jitdump_path(const char *path);
// `same_clock` says that the samples' times are on CLOCK_MONOTONIC, as the file's are.
void tk_perfdata_jit_set_dump(struct tk_perfdata_jit *jit, const char *path, bool same_clock);

// None if the code has no name, or if several functions were at that address and there are no times
// to tell which. Calls come in order of time.
tk_frame_id tk_perfdata_jit_frame(struct tk_perfdata_jit *jit, struct tk_profile *profile,
				  uint64_t address, int64_t time_ns);

// Whether its code is the trampolines that Python calls its functions through.
bool tk_perfdata_jit_is_python(const struct tk_perfdata_jit *jit);

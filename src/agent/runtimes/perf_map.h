// Stands in for a runtime's perf map: its lines go to the recorder, timed, and there is no file.
#pragma once

#include <stdio.h>

#include "unwind/target.h"
#include "wire/perf_map.h"

// Whether it is "/tmp/perf-PID.map".
bool tk_perf_map_is_path(const char *path);

// A descriptor of a regular file that has no name, or -1.
int tk_perf_map_decoy(void);

// V8 makes sure that a stream is a regular file's before it writes, so one from fopencookie() has a
// decoy until then.
void tk_stream_add_decoy(FILE *stream);
void tk_stream_drop_decoy(FILE *stream);

// The callbacks may be NULL.
struct tk_perf_map_watcher {
	void (*wrote)(void); // Called for each line, in the runtime's own thread.
	void (*closed)(void);
};

// A stream for the runtime to write to, or NULL. Unless `fd` is -1, it takes that too, and writes
// all there as well.
FILE *tk_perf_map_open(int fd, const struct tk_perf_map_watcher *watcher);

// From now on, lines also go to the real file.
void tk_perf_map_keep_file(void);

void tk_perf_map_note(enum tk_code_record_kind kind, uint64_t number, const char *text);

// Call these in a child of fork: the first at once, and the second when its session has started.
void tk_perf_map_note_fork(void);
void tk_perf_map_inherit(uint64_t parent_image);

// What the lines so far say of an address. Safe in a handler.
enum tk_runtime_code tk_perf_map_code(struct tk_unwind_target *target, uint64_t address);

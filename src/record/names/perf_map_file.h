// Follows the file /tmp/perf-PID.map, which a program that generates code may write.
#pragma once

#include "record/model/recording.h"
#include "symbols/jit_map.h"

// Set `fd` to -1, and zero the rest.
struct tk_perf_map_file {
	int fd;
	int64_t offset;
	int64_t read_ns; // All that was written before this has been read.
};

// Opens it, unless it is missing, another user's, or left by an earlier process of that number.
void tk_perf_map_file_open(struct tk_perf_map_file *file, const struct tk_recording *recording,
			   const struct tk_recorded_process *process);

// Adds the lines that have come since the last call, and returns whether there were any.
bool tk_perf_map_file_read(struct tk_perf_map_file *file, const struct tk_recording *recording,
			   struct tk_jit_map *map);

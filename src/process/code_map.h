// The code that a process had mapped at the time of a sample. It follows the kernel's records of
// each mapping, so it holds for a process that has since unloaded a library, or is gone.
#pragma once

#include "process/jvm.h"

// `binaries` must outlive it.
struct tk_code_map *tk_code_map_create(struct tk_binaries *binaries, pid_t pid);
struct tk_code_map *tk_code_map_fork(const struct tk_code_map *parent);
void tk_code_map_destroy(struct tk_code_map *map);

// Adds what the process has mapped now. `tid` is any of its live threads.
void tk_code_map_read(struct tk_code_map *map, pid_t tid);
// It takes the place of whatever was there. The path is copied.
void tk_code_map_add(struct tk_code_map *map, const struct tk_mapping *mapping);
void tk_code_map_clear(struct tk_code_map *map);

// As the members of struct tk_unwind_target. A module lasts until the map changes.
const struct tk_unwind_module *tk_code_map_find(struct tk_code_map *map, pid_t tid,
						uint64_t address);
bool tk_code_map_is_generated(const struct tk_code_map *map, uint64_t address);
void tk_code_map_load(struct tk_code_map *map, pid_t tid, const struct tk_unwind_module *module,
		      uint64_t start, uint64_t end);
struct tk_rule_cache *tk_code_map_rules(struct tk_code_map *map);

// Starts `java` for a sample, if the process has a JVM that can be read.
bool tk_code_map_begin_java(struct tk_code_map *map, pid_t tid, const struct tk_regs *regs,
			    struct tk_java_walk *java);

// The code that another process has mapped, kept up to date as walks come to need it.
#pragma once

#include "process/jvm.h"

// It reads nothing until first used. `binaries` must outlive it.
struct tk_address_space *tk_address_space_create(struct tk_binaries *binaries, pid_t pid);
void tk_address_space_destroy(struct tk_address_space *space);
TK_DEFINE_AUTO(address_space, struct tk_address_space)

// Call it before each walk, with the thread to be walked: the process's first may have exited. From
// here on, each binary is checked once before it is used, and the maps are read at most once, so
// dlopen, dlclose and exec need no telling.
void tk_address_space_begin(struct tk_address_space *space, pid_t tid);

// As the members of struct tk_unwind_target. A module lasts until the next tk_address_space_find.
const struct tk_unwind_module *tk_address_space_find(struct tk_address_space *space,
						     uint64_t address);
bool tk_address_space_is_generated(struct tk_address_space *space, uint64_t address);
void tk_address_space_load(struct tk_address_space *space, const struct tk_unwind_module *module,
			   uint64_t start, uint64_t end);
struct tk_rule_cache *tk_address_space_rules(struct tk_address_space *space);

// Starts `java` for the thread to be walked, if the maps as last read have a JVM that is running.
bool tk_address_space_begin_java(struct tk_address_space *space, const struct tk_regs *regs,
				 struct tk_java_walk *java);

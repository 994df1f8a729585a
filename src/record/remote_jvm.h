// A JVM in another process, whose frames are walked by reading its memory. It needs no agent.
#pragma once

#include "hotspot/walk.h"
#include "record/binaries.h"

bool tk_is_libjvm(const char *path);

// It reads nothing until first used. `binaries` must outlive it.
struct tk_remote_jvm *tk_remote_jvm_create(struct tk_binaries *binaries);
void tk_remote_jvm_destroy(struct tk_remote_jvm *jvm);

// Starts `java` for the thread `tid`, unless the JVM has not started or its tables are unknown.
// `still_there` says that the thread has not run since `regs` were taken.
bool tk_remote_jvm_begin(struct tk_remote_jvm *jvm, const struct tk_loaded_binary *library,
			 pid_t tid, bool still_there, const struct tk_regs *regs,
			 struct tk_java_walk *java);

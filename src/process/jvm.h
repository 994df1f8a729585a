// A JVM in another process, whose frames are walked by reading its memory. It needs no agent.
#pragma once

#include "hotspot/walk.h"
#include "process/binaries.h"

bool tk_is_libjvm(const char *path);

// It reads nothing until first used. `binaries` must outlive it.
struct tk_remote_jvm *tk_remote_jvm_create(struct tk_binaries *binaries);
void tk_remote_jvm_destroy(struct tk_remote_jvm *jvm);

// The JVM as it is now, read through its thread `tid`. NULL if it has not started, or its tables
// are unknown or hidden.
struct tk_hotspot *tk_remote_jvm_open(struct tk_remote_jvm *jvm,
				      const struct tk_loaded_binary *library, pid_t tid);

// Opens it, and starts `java` for that thread.
// `still_there` says that the thread has not run since `regs` were taken.
bool tk_remote_jvm_begin(struct tk_remote_jvm *jvm, const struct tk_loaded_binary *library,
			 pid_t tid, bool still_there, const struct tk_regs *regs,
			 struct tk_java_walk *java);

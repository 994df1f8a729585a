// Finds a thread's JavaThread from outside the JVM. In the agent, JVMTI's events supply it instead.
#pragma once

#include "runtimes/hotspot/vm.h"

// The address of the JavaThread whose stack holds `sp`, or 0. The stack identifies it, because the
// JVM may know the thread by another pid namespace's id.
uint64_t tk_java_thread_at(struct tk_hotspot *vm, uint64_t sp);

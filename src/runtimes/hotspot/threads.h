// Finds the JavaThread of the thread that is being walked.
#pragma once

#include "runtimes/hotspot/vm.h"

// Its address, or 0. In the agent, src/jvm/threads.c stores it in `part->kept[0]`. The recorder
// finds it by its stack, because the JVM may know the thread by another pid namespace's id.
uint64_t tk_java_thread_of(struct tk_hotspot *vm, const struct tk_runtime_walk *part);

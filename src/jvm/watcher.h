// Runs a thread that polls what JVMTI has no event for: how full the heap is, threads' new names,
// and where virtual threads are parked. As a JVMTI agent thread, it is hidden from the program.
#pragma once

#include "jvm/jvm.h"

// Call it once in each session.
void tk_jvm_watcher_start(JNIEnv *jni);

// Wakes the thread, so that it reads the heap's size now.
void tk_jvm_watcher_wake(void);

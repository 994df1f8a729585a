// Keeps a thread that reads what no event tells: how full the heap is, the threads' new names, and
// where virtual threads are parked. As an agent's thread, it is hidden from the program.
#pragma once

#include "jvm/jvm.h"

// Call it once in each session.
void tk_jvm_watcher_start(JNIEnv *jni);

// Has it read the heap's size now.
void tk_jvm_watcher_wake(void);

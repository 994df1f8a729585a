// The collector's pauses, the heap's size, and the one thread that the agent adds to a JVM.
#pragma once

#include "jvm/jvm.h"

void tk_jvm_watcher_start(JNIEnv *jni);

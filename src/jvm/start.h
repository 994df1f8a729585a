// Starts the agent's work on the process's JVM.
#pragma once

#include "jvm/jvm.h"

// Begins to walk the Java frames of the libjvm that holds `address`, which need not have started.
// Call it once in each session. False if JVMTI is not to be used either.
bool tk_jvm_prepare(const void *address);
// Begins to follow the JVM's events. The calling thread is one of its threads.
void tk_jvm_follow(JavaVM *java, JNIEnv *jni);

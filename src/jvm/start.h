// Starts the agent's work on the process's JVM.
#pragma once

#include "jvm/jvm.h"

// Enables the walk of Java frames for the libjvm that contains `address`. The JVM need not have
// started. Call it once in each session. False if nothing is recording or this is not HotSpot: then
// do not call tk_jvm_follow.
bool tk_jvm_prepare(const void *address);
// Starts listening to the JVM's events. The calling thread must be attached to the JVM.
void tk_jvm_follow(JavaVM *java, JNIEnv *jni);

// Records the time that virtual threads spend off their carriers, under their own stacks.
#pragma once

#include "jvm/jvm.h"

// Call it once in each session.
void tk_jvm_parked_start(void);
// Stops listening, unless another session has begun.
void tk_jvm_parked_stop(void);

// Records the time so far of those that have been parked for long. With `all`, of every one.
void tk_jvm_parked_collect(JNIEnv *jni, bool all);

// Whether the calling thread is carrying a virtual thread.
bool tk_jvm_is_carrying(void);

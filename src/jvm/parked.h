// Records the time that virtual threads spend parked (unmounted), under their own stacks.
#pragma once

#include "jvm/jvm.h"

// Call it once in each session.
void tk_jvm_parked_start(void);
// Stops listening, unless another session has begun.
void tk_jvm_parked_stop(void);

// Records the time so far of the threads that have been parked for 250 ms or more. With `all`, it
// records that of every parked thread.
void tk_jvm_parked_collect(JNIEnv *jni, bool all);

// Whether the calling thread is carrying a virtual thread.
bool tk_jvm_is_carrying(void);

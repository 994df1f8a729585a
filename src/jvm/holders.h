// Finds the holder of a lock that a Java thread has been waiting on for a long time, so that a
// deadlock can be reported. A wait that ends needs none of this: the holder is the thread that ends
// it.
#pragma once

#include "jvm/jvm.h"

void tk_jvm_holders_start(JNIEnv *jni);

// Notes that the calling thread is waiting to enter this monitor. NULL says that it has entered.
void tk_jvm_holders_note_monitor(JNIEnv *jni, jobject monitor);

// Call it periodically, always from the same thread.
void tk_jvm_holders_refresh(JNIEnv *jni);

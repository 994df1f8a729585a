// Finds who holds the lock that a Java thread has long been waiting for, so that a deadlock can be
// named. A wait that ends needs none of this: its holder is the thread that wakes it.
#pragma once

#include "jvm/jvm.h"

void tk_jvm_holders_start(JNIEnv *jni);

// The calling thread begins to enter this monitor, or with NULL has entered it.
void tk_jvm_holders_note_monitor(JNIEnv *jni, jobject monitor);

// Call it now and then, from one thread.
void tk_jvm_holders_refresh(JNIEnv *jni);

// Gives the JVM's threads their Java names.
#pragma once

#include "jvm/jvm.h"

void tk_jvm_threads_start(JNIEnv *jni);

// No event tells of a new name, so this looks at every thread.
void tk_jvm_threads_refresh(JNIEnv *jni, bool last);

// Gives the JVM's threads their Java names.
#pragma once

#include "jvm/jvm.h"

void tk_jvm_threads_start(JNIEnv *jni);

// No event tells of a new name, so this looks at every thread.
void tk_jvm_threads_refresh(JNIEnv *jni, bool last);

// The address of the calling thread's JavaThread, or 0.
uint64_t tk_jvm_own_thread(void);

// For a thread that has called into the JVM, a stack pointer that leaves out of its stack all that
// is inside the innermost Java method. 0 if it is in no Java method.
uintptr_t tk_jvm_java_caller_sp(void);

// The kernel's id for a platform thread, or 0.
pid_t tk_jvm_thread_id(jthread thread);

// The reverse, or NULL. It makes a local reference to every thread.
jthread tk_jvm_thread_object(pid_t tid);

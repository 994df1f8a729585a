// Gives the JVM's threads their Java names.
#pragma once

#include "jvm/jvm.h"

void tk_jvm_threads_start(JNIEnv *jni);

// Checks every thread for a new name, since JVMTI has no event for that.
void tk_jvm_threads_refresh(JNIEnv *jni, bool last);

// The address of the calling thread's JavaThread, or 0.
uint64_t tk_jvm_own_thread(void);

// For a thread that has called into the JVM, the stack pointer at which to cut its stack so that
// the innermost Java method is the leaf. 0 if it is in no Java method.
uintptr_t tk_jvm_java_caller_sp(void);

// The kernel's id for a platform thread, or 0.
pid_t tk_jvm_thread_id(jthread thread);

// The thread with this tid, or NULL. It makes a local reference to every thread.
jthread tk_jvm_thread_object(pid_t tid);

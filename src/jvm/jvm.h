// The process's JVM, and the parts that follow it through JVMTI.
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stddef.h>

#include "agent/session/session.h"
#include "hotspot/vm.h"

struct tk_jvm {
	void *library;
	uint32_t version; // 0 if it is unknown.
	JavaVM *java;
	struct tk_hotspot *hotspot; // NULL if its frames cannot be walked.
};

extern struct tk_jvm tk_jvm;

// Begins to walk the Java frames of the libjvm that holds `address`, which need not have started.
// Call it once in each session. False if JVMTI is not to be used either.
bool tk_jvm_prepare(const void *address);
// Begins to follow the JVM's events. The calling thread is one of its threads.
void tk_jvm_follow(JavaVM *java, JNIEnv *jni);

// Each part has an environment of its own, for its own callbacks and thread-local storage. This one
// has those callbacks' events enabled. NULL if the JVM refuses.
jvmtiEnv *tk_jvm_listen(const jvmtiCapabilities *capabilities,
			const jvmtiEventCallbacks *callbacks);

TK_INLINE bool tk_jvm_is_recorded(void)
{
	return tk_recording() && !tk_session.shared->stopped;
}

// Forgets a Java exception. True if there was one.
bool tk_jvm_failed(JNIEnv *jni);

// Makes a text of the JVM's UTF-8, in place, and returns it.
char *tk_jvm_text(char *text);

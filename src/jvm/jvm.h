// The process's JVM, and helpers for the files in this folder, which listen to it through JVMTI.
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stddef.h>

#include "agent/session/session.h"
#include "runtimes/hotspot/vm.h"

struct tk_jvm {
	void *library;
	JavaVM *java;
	struct tk_hotspot *hotspot; // NULL if its frames cannot be walked.
};

extern struct tk_jvm tk_jvm;

// Creates a JVMTI environment, and enables the events of these callbacks. NULL if the JVM refuses.
// Each listener has its own environment, as callbacks and thread-local storage belong to one.
jvmtiEnv *tk_jvm_listen(const jvmtiCapabilities *capabilities,
			const jvmtiEventCallbacks *callbacks);
// Replaces an environment's callbacks, and enables their events.
bool tk_jvm_enable(jvmtiEnv *jvmti, const jvmtiEventCallbacks *callbacks);

// Like tk_jvm_listen, for a virtual thread's mount, unmount and end. The callbacks run on the
// carrier thread, once tk_jvm_enable_switches has enabled them. `on_end` may be NULL.
jvmtiEnv *tk_jvm_listen_to_switches(jvmtiExtensionEvent on_mount, jvmtiExtensionEvent on_unmount,
				    jvmtiEventThreadEnd on_end);
void tk_jvm_enable_switches(jvmtiEnv *jvmti, bool enabled);

TK_INLINE bool tk_jvm_is_recorded(void)
{
	return tk_recording() && !tk_session.shared->stopped;
}

// Clears a pending Java exception. True if there was one.
bool tk_jvm_failed(JNIEnv *jni);

// Converts the JVM's modified UTF-8 to standard UTF-8, in place, and returns `text`.
char *tk_jvm_text(char *text);

enum {
	TK_CLASS_NAME_BYTES = 256,
};

// The name as source code spells it, such as "java.lang.String[]", cut to fit. False on failure.
bool tk_jvm_class_name(jvmtiEnv *jvmti, jclass class, char out[TK_CLASS_NAME_BYTES]);

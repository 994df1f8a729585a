// The process's JVM, and helpers for the parts that follow it through JVMTI.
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

// Each part has an environment of its own, for its own callbacks and thread-local storage. This one
// has those callbacks' events enabled. NULL if the JVM refuses.
jvmtiEnv *tk_jvm_listen(const jvmtiCapabilities *capabilities,
			const jvmtiEventCallbacks *callbacks);
// Gives an environment other callbacks, and enables their events.
bool tk_jvm_enable(jvmtiEnv *jvmti, const jvmtiEventCallbacks *callbacks);

// Like tk_jvm_listen, for the events of a virtual thread that comes onto a carrier, leaves it, and
// ends. They come on that carrier, and are enabled by the next function. `on_end` may be NULL.
jvmtiEnv *tk_jvm_listen_to_switches(jvmtiExtensionEvent on_mount, jvmtiExtensionEvent on_unmount,
				    jvmtiEventThreadEnd on_end);
void tk_jvm_enable_switches(jvmtiEnv *jvmti, bool enabled);

TK_INLINE bool tk_jvm_is_recorded(void)
{
	return tk_recording() && !tk_session.shared->stopped;
}

// Forgets a Java exception. True if there was one.
bool tk_jvm_failed(JNIEnv *jni);

// Makes a text of the JVM's UTF-8, in place, and returns it.
char *tk_jvm_text(char *text);

enum {
	TK_CLASS_NAME_BYTES = 256,
};

// The name as source code spells it, such as "java.lang.String[]", cut to fit. False on failure.
bool tk_jvm_class_name(jvmtiEnv *jvmti, jclass class, char out[TK_CLASS_NAME_BYTES]);

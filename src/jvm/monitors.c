// Turns contended monitors into markers.
#include "jvm/monitors.h"

#include <string.h>

#include "agent/system/clock.h"
#include "agent/threads/markers.h"
#include "jvm/jvm.h"

// Shorter waits can come by the hundred thousand a second.
#define SHORTEST_WAIT_NS 100000

// A virtual thread may enter the monitor on another carrier, so the time is kept by the JVM.
static void on_wait(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor)
{
	if (tk_jvm_is_recorded())
		(*jvmti)->SetThreadLocalStorage(jvmti, NULL, (void *)tk_clock_ns(CLOCK_MONOTONIC));
}

// "Ljava/lang/Object;" is java.lang.Object. An array keeps the JVM's spelling.
static const char *class_name(char *signature)
{
	for (char *at = signature; *at; at++)
		*at = *at == '/' ? '.' : *at;
	if (*signature != 'L')
		return tk_jvm_text(signature);
	signature[strlen(signature) - 1] = 0;
	return tk_jvm_text(signature + 1);
}

static void on_entry(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor)
{
	void *stored = NULL;
	(*jvmti)->GetThreadLocalStorage(jvmti, NULL, &stored);
	struct tokay_marker marker = {
		.name = "Monitor contention",
		.category = "Locks",
		.flags = TOKAY_MARKER_STACK,
		.start_ns = (uintptr_t)stored,
		.end_ns = tk_clock_ns(CLOCK_MONOTONIC),
	};
	if (!stored)
		return;
	(*jvmti)->SetThreadLocalStorage(jvmti, NULL, NULL);
	char *signature;
	if (marker.end_ns - marker.start_ns < SHORTEST_WAIT_NS ||
	    (*jvmti)->GetClassSignature(jvmti, (*jni)->GetObjectClass(jni, monitor), &signature,
					NULL))
		return;
	marker.text = class_name(signature);
	tk_marker_write(&marker, 0);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
}

void tk_jvm_monitors_start(void)
{
	tk_jvm_listen(&(jvmtiCapabilities){.can_generate_monitor_events = 1},
		      &(jvmtiEventCallbacks){.MonitorContendedEnter = on_wait,
					     .MonitorContendedEntered = on_entry});
}

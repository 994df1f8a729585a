// Turns contended monitors into markers.
#include "jvm/monitors.h"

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
	char name[TK_CLASS_NAME_BYTES];
	marker.text = name;
	if (marker.end_ns - marker.start_ns >= SHORTEST_WAIT_NS &&
	    tk_jvm_class_name(jvmti, (*jni)->GetObjectClass(jni, monitor), name))
		tk_marker_write(&marker, 0);
}

void tk_jvm_monitors_start(void)
{
	tk_jvm_listen(&(jvmtiCapabilities){.can_generate_monitor_events = 1},
		      &(jvmtiEventCallbacks){.MonitorContendedEnter = on_wait,
					     .MonitorContendedEntered = on_entry});
}

// Listens to JVMTI's events for monitors.
#include "jvm/monitors.h"

#include "agent/system/clock.h"
#include "agent/threads/markers.h"
#include "jvm/holders.h"
#include "jvm/waits.h"

// Shorter waits get no marker, as there can be a hundred thousand of them a second.
#define SHORTEST_WAIT_NS 100000

static void on_wait(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor, jlong timeout)
{
	char name[TK_CLASS_NAME_BYTES];
	if (tk_jvm_is_recorded() &&
	    tk_jvm_class_name(jvmti, (*jni)->GetObjectClass(jni, monitor), name))
		tk_jvm_waits_begin_monitor(name);
}

static void on_waited(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor,
		      jboolean timed_out)
{
	tk_jvm_waits_end_monitor();
}

// A virtual thread may enter the monitor on another carrier, so the start time is kept in JVMTI's
// thread-local storage, which follows it.
static void on_contention(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor)
{
	on_wait(jvmti, jni, thread, monitor, 0);
	tk_jvm_holders_note_monitor(jni, tk_jvm_is_recorded() ? monitor : NULL);
	if (tk_jvm_is_recorded())
		(*jvmti)->SetThreadLocalStorage(jvmti, thread,
						(void *)tk_clock_ns(CLOCK_MONOTONIC));
}

static void on_entry(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor)
{
	tk_jvm_waits_end_monitor();
	tk_jvm_holders_note_monitor(jni, NULL);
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
	(*jvmti)->SetThreadLocalStorage(jvmti, thread, NULL);
	char name[TK_CLASS_NAME_BYTES];
	marker.text = name;
	if (marker.end_ns - marker.start_ns >= SHORTEST_WAIT_NS &&
	    tk_jvm_class_name(jvmti, (*jni)->GetObjectClass(jni, monitor), name))
		tk_marker_write(&marker, 0);
}

void tk_jvm_monitors_start(void)
{
	tk_jvm_listen(&(jvmtiCapabilities){.can_generate_monitor_events = 1},
		      &(jvmtiEventCallbacks){.MonitorWait = on_wait,
					     .MonitorWaited = on_waited,
					     .MonitorContendedEnter = on_contention,
					     .MonitorContendedEntered = on_entry});
}

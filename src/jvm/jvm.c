// Helpers for calling JVMTI and JNI.
#include "jvm/jvm.h"

#include <string.h>

#include "base/modified_utf8.h"
#include "runtimes/hotspot/methods.h"

struct tk_jvm tk_jvm;

bool tk_jvm_enable(jvmtiEnv *jvmti, const jvmtiEventCallbacks *callbacks)
{
	if ((*jvmti)->SetEventCallbacks(jvmti, callbacks, sizeof *callbacks))
		return false;
	// The callbacks are in the order of their events' numbers.
	const jvmtiEventReserved *slots = (const jvmtiEventReserved *)callbacks;
	for (size_t i = 0; i < sizeof *callbacks / sizeof *slots; i++)
		if (slots[i])
			(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE,
							   JVMTI_MIN_EVENT_TYPE_VAL + i, NULL);
	return true;
}

jvmtiEnv *tk_jvm_listen(const jvmtiCapabilities *capabilities, const jvmtiEventCallbacks *callbacks)
{
	jvmtiEnv *jvmti;
	bool failed = (*tk_jvm.java)->GetEnv(tk_jvm.java, (void **)&jvmti, JVMTI_VERSION_1_2) ||
		      (capabilities && (*jvmti)->AddCapabilities(jvmti, capabilities)) ||
		      !tk_jvm_enable(jvmti, callbacks);
	return failed ? NULL : jvmti;
}

// The headers of JDK 17 do not name these.
enum {
	VIRTUAL_THREADS_CAPABILITY = 44, // can_support_virtual_threads, as the number of a bit.
	VIRTUAL_THREAD_END = 88,
};

static jint mount_event, unmount_event;

// Leaks the JVM's descriptions of the events, which are few and small.
static void find_switch_events(jvmtiEnv *jvmti)
{
	jint count;
	jvmtiExtensionEventInfo *events;
	if (mount_event || (*jvmti)->GetExtensionEvents(jvmti, &count, &events))
		return;
	for (jint i = 0; i < count; i++) {
		if (!strcmp(events[i].id, "com.sun.hotspot.events.VirtualThreadMount"))
			mount_event = events[i].extension_event_index;
		if (!strcmp(events[i].id, "com.sun.hotspot.events.VirtualThreadUnmount"))
			unmount_event = events[i].extension_event_index;
	}
}

jvmtiEnv *tk_jvm_listen_to_switches(jvmtiExtensionEvent on_mount, jvmtiExtensionEvent on_unmount,
				    jvmtiEventThreadEnd on_end)
{
	jvmtiCapabilities capabilities = {0};
	((uint8_t *)&capabilities)[VIRTUAL_THREADS_CAPABILITY / 8] =
		1 << VIRTUAL_THREADS_CAPABILITY % 8;
	jvmtiEventThreadEnd callbacks[VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL + 1] = {0};
	callbacks[VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL] = on_end;
	jvmtiEnv *jvmti = tk_jvm_listen(&capabilities, &(jvmtiEventCallbacks){0});
	if (!jvmti)
		return NULL;
	find_switch_events(jvmti);
	bool failed = !mount_event || !unmount_event ||
		      (*jvmti)->SetEventCallbacks(jvmti, (void *)callbacks, sizeof callbacks) ||
		      (*jvmti)->SetExtensionEventCallback(jvmti, mount_event, on_mount) ||
		      (*jvmti)->SetExtensionEventCallback(jvmti, unmount_event, on_unmount);
	return failed ? NULL : jvmti;
}

void tk_jvm_enable_switches(jvmtiEnv *jvmti, bool enabled)
{
	const jint events[] = {VIRTUAL_THREAD_END, mount_event, unmount_event};
	for (size_t i = 0; i < TK_COUNT(events); i++)
		(*jvmti)->SetEventNotificationMode(jvmti, enabled ? JVMTI_ENABLE : JVMTI_DISABLE,
						   (jvmtiEvent)events[i], NULL);
}

bool tk_jvm_failed(JNIEnv *jni)
{
	bool failed = (*jni)->ExceptionCheck(jni);
	if (failed)
		(*jni)->ExceptionClear(jni);
	return failed;
}

char *tk_jvm_text(char *text)
{
	text[tk_from_modified_utf8(text, strlen(text))] = 0;
	return text;
}

bool tk_jvm_class_name(jvmtiEnv *jvmti, jclass class, char out[TK_CLASS_NAME_BYTES])
{
	char *signature;
	if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL))
		return false;
	tk_java_type_name(signature, strlen(signature), out, TK_CLASS_NAME_BYTES);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
	return true;
}

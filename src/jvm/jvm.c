// Helpers for calling JVMTI and JNI.
#include "jvm/jvm.h"

#include <string.h>

#include "base/modified_utf8.h"

struct tk_jvm tk_jvm;

jvmtiEnv *tk_jvm_listen(const jvmtiCapabilities *capabilities, const jvmtiEventCallbacks *callbacks)
{
	jvmtiEnv *jvmti;
	if ((*tk_jvm.java)->GetEnv(tk_jvm.java, (void **)&jvmti, JVMTI_VERSION_1_2) ||
	    (capabilities && (*jvmti)->AddCapabilities(jvmti, capabilities)) ||
	    (*jvmti)->SetEventCallbacks(jvmti, callbacks, sizeof *callbacks))
		return NULL;
	// The callbacks are in the order of their events' numbers.
	const jvmtiEventReserved *slots = (const jvmtiEventReserved *)callbacks;
	for (size_t i = 0; i < sizeof *callbacks / sizeof *slots; i++)
		if (slots[i])
			(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE,
							   JVMTI_MIN_EVENT_TYPE_VAL + i, NULL);
	return jvmti;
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

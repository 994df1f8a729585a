// Another JVMTI agent, which counts the threads that it hears of.
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

static _Atomic int workers;

static void on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	jvmtiThreadInfo info;
	if (!(*jvmti)->GetThreadInfo(jvmti, thread, &info) && strstr(info.name, "short-lived"))
		workers++;
}

static void on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	printf("the other agent saw %d workers\n", workers);
	fflush(stdout);
}

JNIEXPORT jint Agent_OnLoad(JavaVM *java, char *options, void *reserved)
{
	jvmtiEnv *jvmti;
	jvmtiEventCallbacks callbacks = {.ThreadStart = on_start, .VMDeath = on_death};
	return (*java)->GetEnv(java, (void **)&jvmti, JVMTI_VERSION_1_2) ||
	       (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
	       (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START,
						  NULL) ||
	       (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
}

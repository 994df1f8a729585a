// Follows the JVM's threads: their names, and where the walker finds their last Java frames.
#include "jvm/threads.h"

#include "agent/markers.h"
#include "agent/pool.h"
#include "base/hash.h"

static jvmtiEnv *threads_jvmti;
static jfieldID native_thread_field; // Thread.eetop, the address of the JavaThread.

// What a thread's local storage holds.
union known {
	void *pointer;
	struct {
		pid_t tid;
		uint32_t name_hash;
	};
};

static void send_name(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, union known known)
{
	jvmtiThreadInfo info;
	if ((*jvmti)->GetThreadInfo(jvmti, thread, &info))
		return;
	uint64_t hash = 1;
	for (const char *at = info.name; *at; at++)
		hash = tk_hash_add(hash, (uint8_t)*at);
	if (known.name_hash != (uint32_t)hash) {
		known.name_hash = (uint32_t)hash;
		tk_name_thread(known.tid, tk_jvm_text(info.name));
		(*jvmti)->SetThreadLocalStorage(jvmti, thread, known.pointer);
	}
	(*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
	(*jni)->DeleteLocalRef(jni, info.thread_group);
	(*jni)->DeleteLocalRef(jni, info.context_class_loader);
}

static uint64_t native_thread_of(JNIEnv *jni, jthread thread)
{
	return native_thread_field
		       ? (uint64_t)(*jni)->GetLongField(jni, thread, native_thread_field)
		       : 0;
}

static void on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	struct tk_agent_thread *own = tk_this_thread;
	if (!own)
		return;
	own->java_thread = native_thread_of(jni, thread);
	// The launcher attaches the main thread a second time, only to end the JVM.
	static bool main_has_started;
	bool is_main = own->tid == tk_session.shared->jvm.main_tid;
	if (!is_main || !main_has_started)
		send_name(jvmti, jni, thread, (union known){.tid = own->tid});
	else
		(*jvmti)->SetThreadLocalStorage(jvmti, thread, (union known){.tid = -1}.pointer);
	if (is_main)
		main_has_started = true;
}

static void on_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	union known known = {0};
	(*jvmti)->GetThreadLocalStorage(jvmti, NULL, &known.pointer);
	if (known.tid > 0)
		send_name(jvmti, jni, thread, known);
	if (tk_this_thread)
		tk_this_thread->java_thread = 0;
}

// For a thread that started unseen. While its monitor is held, its JavaThread cannot be freed.
static pid_t find_tid(JNIEnv *jni, jthread thread)
{
	struct tk_hotspot *hotspot = tk_jvm.hotspot;
	if (!hotspot || (*jni)->MonitorEnter(jni, thread))
		return 0;
	uint64_t native = native_thread_of(jni, thread);
	uint64_t system = native ? tk_vm_word(hotspot, native + hotspot->layout.thread_system) : 0;
	pid_t tid = system ? tk_vm_int(hotspot, system + hotspot->layout.system_thread_id) : 0;
	(*jni)->MonitorExit(jni, thread);
	return tid;
}

void tk_jvm_threads_refresh(JNIEnv *jni)
{
	jvmtiEnv *jvmti = threads_jvmti;
	jint count;
	jthread *threads;
	if (!jvmti || (*jni)->PushLocalFrame(jni, 2 * TK_MAX_SLOTS)) {
		tk_jvm_failed(jni);
		return;
	}
	if (!(*jvmti)->GetAllThreads(jvmti, &count, &threads)) {
		for (jint i = 0; i < count; i++) {
			union known known;
			if ((*jvmti)->GetThreadLocalStorage(jvmti, threads[i], &known.pointer))
				continue;
			if (!known.tid)
				known.tid = find_tid(jni, threads[i]);
			if (known.tid > 0)
				send_name(jvmti, jni, threads[i], known);
		}
		(*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
	}
	(*jni)->PopLocalFrame(jni, NULL);
}

void tk_jvm_threads_start(JNIEnv *jni)
{
	jclass class = tk_jvm.hotspot ? (*jni)->FindClass(jni, "java/lang/Thread") : NULL;
	native_thread_field = class ? (*jni)->GetFieldID(jni, class, "eetop", "J") : NULL;
	tk_jvm_failed(jni);
	threads_jvmti = tk_jvm_listen(
		NULL, &(jvmtiEventCallbacks){.ThreadStart = on_start, .ThreadEnd = on_end});
	jthread self;
	if (threads_jvmti && !(*threads_jvmti)->GetCurrentThread(threads_jvmti, &self))
		on_start(threads_jvmti, jni, self);
}

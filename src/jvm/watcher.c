// The loop of the thread named "tokay".
#include "jvm/watcher.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <unistd.h>

#include "agent/system/clock.h"
#include "agent/system/symbols.h"
#include "agent/threads/calls.h"
#include "agent/threads/join.h"
#include "agent/threads/markers.h"
#include "jvm/holders.h"
#include "jvm/parked.h"
#include "jvm/threads.h"

#define SECOND_NS UINT64_C(1000000000)
#define HEAP_PERIOD_NS (SECOND_NS / 20)
#define THREADS_PERIOD_NS (SECOND_NS / 4)

// The threads are visited less often if need be, so that it takes at most 1/200 of the time.
enum {
	THREADS_BACKOFF_FACTOR = 200
};

static jlong (*total_memory)(void);
static jlong (*free_memory)(void);
static _Atomic uint32_t wakes; // A futex.
static _Atomic bool dying;

void tk_jvm_watcher_wake(void)
{
	wakes++;
	syscall(SYS_futex, &wakes, FUTEX_WAKE_PRIVATE, 1);
}

static void count_heap(void)
{
	if (!total_memory || !free_memory)
		return;
	jlong total = total_memory(), unused = free_memory();
	if (total == total_memory())
		tk_counter_write("Java heap used", "bytes", false, (double)(total - unused));
}

static void on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	// The JVM waits for this thread to leave native code before it exits.
	dying = true;
	tk_jvm_watcher_wake();
	if (!tk_jvm_is_recorded())
		return;
	count_heap();
	tk_jvm_threads_refresh(jni, true);
	tk_jvm_parked_collect(jni, true);
}

// Runs until the session with the number `session` ends.
static void watch(jvmtiEnv *jvmti, JNIEnv *jni, void *session)
{
	if (tk_calling_thread())
		tk_calls_set_idle(tk_this_thread, true);
	uint64_t threads_due_ns = 0;
	while (!dying && tk_jvm_is_recorded() && tk_session.number == (uintptr_t)session) {
		uint32_t seen = wakes;
		count_heap();
		uint64_t now_ns = tk_now_ns();
		if (now_ns >= threads_due_ns) {
			uint64_t before_ns = tk_clock_ns(CLOCK_THREAD_CPUTIME_ID);
			tk_jvm_threads_refresh(jni, false);
			tk_jvm_parked_collect(jni, false);
			tk_jvm_holders_refresh(jni);
			uint64_t cost_ns = tk_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
			threads_due_ns = now_ns + TK_MAX(THREADS_PERIOD_NS,
							 THREADS_BACKOFF_FACTOR * cost_ns);
		}
		if (!dying)
			syscall(SYS_futex, &wakes, FUTEX_WAIT_PRIVATE, seen,
				&(struct timespec){.tv_nsec = HEAP_PERIOD_NS});
	}
	if (!dying)
		tk_jvm_parked_stop();
}

// The thread is put in the system thread group, so that a program's counts of threads leave it out.
static jthread make_thread(jvmtiEnv *jvmti, JNIEnv *jni)
{
	jint count;
	jthreadGroup *groups;
	if ((*jvmti)->GetTopThreadGroups(jvmti, &count, &groups))
		return NULL;
	jthreadGroup group = groups[0];
	(*jvmti)->Deallocate(jvmti, (unsigned char *)groups);
	jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
	jmethodID make = class ? (*jni)->GetMethodID(jni, class, "<init>",
						     "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")
			       : NULL;
	jstring name = make ? (*jni)->NewStringUTF(jni, "tokay") : NULL;
	jthread thread = name ? (*jni)->NewObject(jni, class, make, group, name) : NULL;
	return tk_jvm_failed(jni) ? NULL : thread;
}

void tk_jvm_watcher_start(JNIEnv *jni)
{
	static jvmtiEnv *jvmti;
	if (!jvmti) {
		total_memory = TK_LIBC(dlsym)(tk_jvm.library, "JVM_TotalMemory");
		free_memory = TK_LIBC(dlsym)(tk_jvm.library, "JVM_FreeMemory");
		jvmti = tk_jvm_listen(NULL, &(jvmtiEventCallbacks){.VMDeath = on_death});
	}
	jthread thread = jvmti ? make_thread(jvmti, jni) : NULL;
	if (thread)
		(*jvmti)->RunAgentThread(jvmti, thread, watch, (void *)(uintptr_t)tk_session.number,
					 JVMTI_THREAD_NORM_PRIORITY);
}

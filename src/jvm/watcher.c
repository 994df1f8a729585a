// Marks the collector's pauses, and keeps a thread that reads what no event tells: how full the
// heap is, and the threads' new names. As an agent's thread, it is hidden from the program.
#include "jvm/watcher.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <unistd.h>

#include "agent/system/clock.h"
#include "agent/system/symbols.h"
#include "agent/threads/calls.h"
#include "agent/threads/join.h"
#include "agent/threads/markers.h"
#include "jvm/threads.h"

#define SECOND_NS UINT64_C(1000000000)
#define HEAP_PERIOD_NS (SECOND_NS / 20)
#define NAMES_PERIOD_NS (SECOND_NS / 4)

// With thousands of threads, reading their names still takes no more than this part of the time.
enum {
	NAMES_REST_FACTOR = 200
};

static jlong (*total_memory)(void);
static jlong (*free_memory)(void);
static _Atomic uint32_t pauses_ended; // A futex.
static uint64_t pause_start_ns;
static _Atomic bool dying;

// A method that is running now can be unloaded only by a collection that has yet to begin, and
// every collection begins with a pause.
static void begin_epoch(void)
{
	if (tk_jvm.hotspot)
		tk_jvm.hotspot->epoch++;
}

static void wake_watcher(void)
{
	pauses_ended++;
	syscall(SYS_futex, &pauses_ended, FUTEX_WAKE_PRIVATE, 1);
}

// These two run with the world stopped, on the VM's own thread, and may not call the JVM.
static void on_pause(jvmtiEnv *jvmti)
{
	pause_start_ns = tk_clock_ns(CLOCK_MONOTONIC);
	begin_epoch();
}

static void on_pause_end(jvmtiEnv *jvmti)
{
	begin_epoch();
	if (pause_start_ns)
		tk_marker_write(&(struct tokay_marker){.name = "GC pause",
						       .category = "GC",
						       .start_ns = pause_start_ns},
				0);
	pause_start_ns = 0;
	if (tk_jvm_is_recorded())
		wake_watcher();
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
	wake_watcher();
	if (!tk_jvm_is_recorded())
		return;
	count_heap();
	tk_jvm_threads_refresh(jni, true);
}

// It ends with its session, whose number is the argument.
static void watch(jvmtiEnv *jvmti, JNIEnv *jni, void *session)
{
	if (tk_calling_thread())
		tk_calls_set_idle(tk_this_thread, true);
	uint64_t names_due_ns = 0;
	while (!dying && tk_jvm_is_recorded() && tk_session.number == (uintptr_t)session) {
		uint32_t seen = pauses_ended;
		count_heap();
		uint64_t now_ns = tk_now_ns();
		if (now_ns >= names_due_ns) {
			uint64_t before_ns = tk_clock_ns(CLOCK_THREAD_CPUTIME_ID);
			tk_jvm_threads_refresh(jni, false);
			uint64_t cost_ns = tk_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
			names_due_ns =
				now_ns + TK_MAX(NAMES_PERIOD_NS, NAMES_REST_FACTOR * cost_ns);
		}
		if (!dying)
			syscall(SYS_futex, &pauses_ended, FUTEX_WAIT_PRIVATE, seen,
				&(struct timespec){.tv_nsec = HEAP_PERIOD_NS});
	}
}

// In the system's group, where no program counts it.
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
		jvmti = tk_jvm_listen(
			&(jvmtiCapabilities){.can_generate_garbage_collection_events = 1},
			&(jvmtiEventCallbacks){.GarbageCollectionStart = on_pause,
					       .GarbageCollectionFinish = on_pause_end,
					       .VMDeath = on_death});
	}
	jthread thread = jvmti ? make_thread(jvmti, jni) : NULL;
	if (thread)
		(*jvmti)->RunAgentThread(jvmti, thread, watch, (void *)(uintptr_t)tk_session.number,
					 JVMTI_THREAD_NORM_PRIORITY);
}

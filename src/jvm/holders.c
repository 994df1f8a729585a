// Asks the JVM for a monitor's owner. A java.util.concurrent lock's owner is read from its field.
#include "jvm/holders.h"

#include "agent/session/pool.h"
#include "agent/system/clock.h"
#include "jvm/threads.h"
#include "jvm/waits.h"

// Asking for a monitor's owner stops all threads for a moment. So it is done only when two or more
// threads have waited this long, and for at most MAX_QUESTIONS of them at a time.
#define LONG_WAIT_NS UINT64_C(500000000)

enum {
	MAX_QUESTIONS = 4,
};

// Replaces a thread's entry in `monitors` while another thread copies the reference.
#define BORROWED ((jweak)1)

static jvmtiEnv *holders_jvmti;
static jweak _Atomic *monitors; // The monitor that each thread is entering, by thread index.
static jclass ownable_class;
static jfieldID blocker_field, owner_field;

void tk_jvm_holders_note_monitor(JNIEnv *jni, jobject monitor)
{
	if (!monitors || !tk_this_thread)
		return;
	jweak fresh = monitor ? (*jni)->NewWeakGlobalRef(jni, monitor) : NULL;
	jweak old = atomic_exchange(&monitors[tk_this_thread->index], fresh);
	if (old && old != BORROWED)
		(*jni)->DeleteWeakGlobalRef(jni, old);
}

// Returns a local reference to the monitor that the thread is entering, or NULL. If the thread
// replaces its entry meanwhile, the old weak reference is deleted here.
static jobject monitor_of(JNIEnv *jni, const struct tk_agent_thread *thread)
{
	jweak _Atomic *entry = &monitors[thread->index];
	jweak weak = *entry;
	if (!weak || !atomic_compare_exchange_strong(entry, &weak, BORROWED))
		return NULL;
	jobject monitor = (*jni)->NewLocalRef(jni, weak);
	if (!atomic_compare_exchange_strong(entry, &(jweak){BORROWED}, weak))
		(*jni)->DeleteWeakGlobalRef(jni, weak);
	return monitor;
}

static jthread owner_of_monitor(jobject monitor)
{
	jvmtiEnv *jvmti = holders_jvmti;
	jvmtiMonitorUsage usage;
	if ((*jvmti)->GetObjectMonitorUsage(jvmti, monitor, &usage))
		return NULL;
	(*jvmti)->Deallocate(jvmti, (unsigned char *)usage.waiters);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)usage.notify_waiters);
	return usage.owner;
}

static jthread owner_of_lock(JNIEnv *jni, jthread waiter)
{
	jobject blocker = waiter ? (*jni)->GetObjectField(jni, waiter, blocker_field) : NULL;
	return blocker && (*jni)->IsInstanceOf(jni, blocker, ownable_class)
		       ? (*jni)->GetObjectField(jni, blocker, owner_field)
		       : NULL;
}

// When the thread began to wait, or 0 if it is not waiting.
static uint64_t wait_start(const struct tk_agent_thread *thread)
{
	return thread && thread->armed ? thread->slot->wait.start_ns : 0;
}

static const struct tk_agent_thread *find_thread(pid_t tid)
{
	for (uint32_t index = 0; tid && index < tk_pool_size(); index++)
		if (tk_pool_at(index) && tk_pool_at(index)->tid == tid)
			return tk_pool_at(index);
	return NULL;
}

// Whether the thread has waited LONG_WAIT_NS for a monitor or a java.util.concurrent lock.
static bool waits_for_lock(const struct tk_agent_thread *thread, uint64_t now_ns)
{
	uint64_t start_ns = wait_start(thread);
	return start_ns && start_ns + LONG_WAIT_NS < now_ns &&
	       (monitors[thread->index] || tk_jvm_is_parked_on_lock(thread));
}

// Records the holder only if it has itself been waiting since before `now_ns`. Such a thread cannot
// have released the lock since the JVM named it as the owner.
static void find_holder(JNIEnv *jni, struct tk_agent_thread *waiter, uint64_t now_ns)
{
	uint64_t start_ns = wait_start(waiter);
	jobject monitor = monitor_of(jni, waiter);
	jthread owner = monitor ? owner_of_monitor(monitor)
				: owner_of_lock(jni, tk_jvm_thread_object(waiter->tid));
	const struct tk_agent_thread *holder = owner ? find_thread(tk_jvm_thread_id(owner)) : NULL;
	uint64_t holder_start_ns = wait_start(holder);
	if (!holder_start_ns || holder_start_ns >= now_ns || holder == waiter)
		return;
	struct tk_lock_holder *found = &waiter->slot->wait.holder;
	found->waiter_start_ns = 0;
	found->holder_start_ns = holder_start_ns;
	found->tid = holder->tid;
	found->waiter_start_ns = start_ns;
}

static bool has_holder(const struct tk_agent_thread *waiter)
{
	const struct tk_lock_holder *found = &waiter->slot->wait.holder;
	return found->waiter_start_ns == wait_start(waiter) &&
	       found->holder_start_ns == wait_start(find_thread(found->tid));
}

void tk_jvm_holders_refresh(JNIEnv *jni)
{
	static uint32_t next; // The waiters take turns.
	uint64_t now_ns = tk_now_ns();
	uint32_t count = monitors ? tk_pool_size() : 0, waiting = 0;
	for (uint32_t index = 0; index < count; index++)
		waiting += waits_for_lock(tk_pool_at(index), now_ns);
	for (uint32_t seen = 0, asked = 0; waiting > 1 && seen < count && asked < MAX_QUESTIONS;
	     seen++) {
		struct tk_agent_thread *thread = tk_pool_at(next++ % count);
		if (!waits_for_lock(thread, now_ns) || has_holder(thread))
			continue;
		asked++;
		if ((*jni)->PushLocalFrame(jni, 2 * TK_MAX_SLOTS)) {
			tk_jvm_failed(jni);
			return;
		}
		find_holder(jni, thread, now_ns);
		(*jni)->PopLocalFrame(jni, NULL);
	}
}

void tk_jvm_holders_start(JNIEnv *jni)
{
	if (tk_session.settings.leaves_waits)
		return;
	jclass thread = (*jni)->FindClass(jni, "java/lang/Thread");
	blocker_field =
		thread ? (*jni)->GetFieldID(jni, thread, "parkBlocker", "Ljava/lang/Object;")
		       : NULL;
	jclass ownable =
		blocker_field
			? (*jni)->FindClass(
				  jni, "java/util/concurrent/locks/AbstractOwnableSynchronizer")
			: NULL;
	owner_field = ownable ? (*jni)->GetFieldID(jni, ownable, "exclusiveOwnerThread",
						   "Ljava/lang/Thread;")
			      : NULL;
	if (tk_jvm_failed(jni) || !owner_field)
		return;
	ownable_class = (*jni)->NewGlobalRef(jni, ownable);
	holders_jvmti = tk_jvm_listen(&(jvmtiCapabilities){.can_get_monitor_info = 1},
				      &(jvmtiEventCallbacks){0});
	if (ownable_class && holders_jvmti)
		monitors = tk_memory_map(TK_MAX_THREADS * sizeof *monitors);
}

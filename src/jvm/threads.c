// Tracks the JVM's threads: their names, and the JavaThread in which the stack walker finds each
// one's last Java frame.
#include "jvm/threads.h"

#include <string.h>
#include <sys/uio.h>

#include "agent/session/pool.h"
#include "agent/system/confinement.h"
#include "agent/threads/join.h"
#include "agent/threads/markers.h"
#include "base/hash.h"
#include "runtimes/hotspot/blob.h"
#include "runtimes/kinds.h"

static jvmtiEnv *threads_jvmti;
static jfieldID native_thread_field; // Thread.eetop, the address of the JavaThread.

// What a thread's JVMTI thread-local storage holds.
union known {
	void *pointer;
	struct {
		pid_t tid;
		uint32_t name_hash : 23; // Of the name last sent.
		uint32_t repeated : 1;
		uint32_t session : 8; // The one in which it was sent.
	};
};

// A thread's name is sent both by itself and by the watcher thread, and the recorder may read the
// two in either order. So each name is sent twice, some time apart, and once more at the end.
static void send_name(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, union known known, bool last)
{
	jvmtiThreadInfo info;
	if ((*jvmti)->GetThreadInfo(jvmti, thread, &info))
		return;
	uint64_t hash = 1;
	for (const char *at = info.name; *at; at++)
		hash = tk_hash_add(hash, (uint8_t)*at);
	union known now = {.tid = known.tid,
			   .name_hash = hash & 0x7fffff,
			   .session = tk_session.number & 0xff};
	struct tk_shared_runtimes *shared = &tk_session.shared->runtimes;
	if (!shared->main_tid && !strcmp(info.name, "main"))
		shared->main_tid = known.tid;
	// The launcher attaches the main thread a second time, only to end the JVM.
	bool is_ending = known.tid == shared->main_tid && !strcmp(info.name, "DestroyJavaVM");
	now.repeated = now.name_hash == known.name_hash && now.session == known.session;
	if (last || now.pointer != known.pointer) {
		tk_name_thread(known.tid, is_ending ? "" : tk_jvm_text(info.name));
		(*jvmti)->SetThreadLocalStorage(jvmti, thread, now.pointer);
	}
	(*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
	(*jni)->DeleteLocalRef(jni, info.thread_group);
	(*jni)->DeleteLocalRef(jni, info.context_class_loader);
}

// Where the walker finds the address of the thread's JavaThread.
static volatile uint64_t *java_thread_of(struct tk_agent_thread *thread)
{
	return thread->runtimes.kept.of[tk_runtime_index(&tk_runtime_hotspot)];
}

uint64_t tk_jvm_own_thread(void)
{
	return tk_this_thread && tk_jvm.hotspot ? *java_thread_of(tk_this_thread) : 0;
}

uintptr_t tk_jvm_java_caller_sp(void)
{
	struct tk_hotspot *vm = tk_jvm.hotspot;
	uint64_t thread = tk_jvm_own_thread();
	if (!thread)
		return 0;
	uint64_t anchor = thread + vm->layout.thread_anchor;
	uint64_t sp = tk_vm_word(vm, anchor + vm->layout.anchor_sp);
	uint64_t pc = tk_vm_word(vm, anchor + vm->layout.anchor_pc);
	// The interpreter may push a return address, and align the stack, after it has noted `sp`.
	if (!sp || tk_vm_is_interpreter(vm, pc))
		return sp ? sp - 16 : 0;
	// Compiled code calls the JVM through a stub, which has a frame of its own.
	struct tk_blob blob;
	bool in_stub = tk_blob_find(vm, pc, &blob) && blob.kind != TK_BLOB_METHOD;
	return sp + in_stub;
}

static uint64_t native_thread_of(JNIEnv *jni, jthread thread)
{
	return native_thread_field
		       ? (uint64_t)(*jni)->GetLongField(jni, thread, native_thread_field)
		       : 0;
}

static void on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	struct tk_agent_thread *own = tk_recording() ? tk_calling_thread() : NULL;
	if (!own)
		return;
	*java_thread_of(own) = native_thread_of(jni, thread);
	send_name(jvmti, jni, thread, (union known){.tid = own->tid}, false);
}

static void on_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	struct tk_agent_thread *own = tk_calling_thread();
	if (!own)
		return;
	*java_thread_of(own) = 0;
	union known known = {0};
	(*jvmti)->GetThreadLocalStorage(jvmti, NULL, &known.pointer);
	known.tid = own->tid;
	if (tk_recording())
		send_name(jvmti, jni, thread, known, true);
}

// Reads by process_vm_readv, which cannot fault: the other thread may end and be freed at any time.
static uint64_t peek(uint64_t address, size_t size)
{
	uint64_t value = 0;
	tk_syscall(SYS_process_vm_readv, tk_session.pid, (&(struct iovec){&value, size}), 1,
		   (&(struct iovec){(void *)address, size}), 1, 0);
	return value;
}

// Registers a thread that started before this recording. Returns its tid, or 0.
static pid_t adopt(JNIEnv *jni, jthread thread)
{
	uint64_t native = native_thread_of(jni, thread);
	if (!native)
		return 0;
	const struct tk_hotspot_layout *layout = &tk_jvm.hotspot->layout;
	uint64_t system = peek(native + layout->thread_system, sizeof system);
	pid_t tid = (pid_t)peek(system + layout->system_thread_id, sizeof tid);
	if (tid <= 0 || native_thread_of(jni, thread) != native)
		return 0;
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		struct tk_agent_thread *state = tk_pool_at(index);
		if (state && state->tid == tid)
			*java_thread_of(state) = native;
	}
	return tid;
}

void tk_jvm_threads_refresh(JNIEnv *jni, bool last)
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
			if (!known.tid || known.session != (tk_session.number & 0xff))
				known.tid = adopt(jni, threads[i]);
			if (known.tid)
				send_name(jvmti, jni, threads[i], known, last);
		}
		(*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
	}
	(*jni)->PopLocalFrame(jni, NULL);
}

pid_t tk_jvm_thread_id(jthread thread)
{
	union known known = {0};
	if (threads_jvmti)
		(*threads_jvmti)->GetThreadLocalStorage(threads_jvmti, thread, &known.pointer);
	return known.tid;
}

jthread tk_jvm_thread_object(pid_t tid)
{
	jint count;
	jthread *threads, found = NULL;
	if (!threads_jvmti || (*threads_jvmti)->GetAllThreads(threads_jvmti, &count, &threads))
		return NULL;
	for (jint i = 0; !found && i < count; i++)
		found = tk_jvm_thread_id(threads[i]) == tid ? threads[i] : NULL;
	(*threads_jvmti)->Deallocate(threads_jvmti, (unsigned char *)threads);
	return found;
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

// JVMTI has no event for a park, a pinned virtual thread or an allocation stall. But the JVM builds
// all of them on condition variables and semaphores, whose waits the agent hooks. A thread may not
// call the JVM from such a hook, so it reads the JVM's memory instead.
#include "jvm/waits.h"

#include <errno.h>
#include <string.h>

#include "agent/stacks/runtimes.h"
#include "agent/stacks/stack.h"
#include "agent/threads/markers.h"
#include "agent/waits/waits.h"
#include "jvm/parked.h"
#include "jvm/threads.h"
#include "runtimes/hotspot/methods.h"
#include "runtimes/hotspot/objects.h"

#define SHORTEST_PIN_NS 100000

enum {
	HEADER_BYTES = 16,
	MAX_VM_FRAMES = 48, // Between the hooked call and the Java method that waits.
};

enum wait_kind {
	PARK,
	MONITOR_ENTRY,
	MONITOR_WAIT,
	STALL,
	SLEEP,
};

// What a thread is waiting for.
struct waiter {
	enum wait_kind kind;
	bool is_marked;
	_Atomic bool is_for_lock; // See tk_jvm_is_parked_on_lock().
	uint64_t start_ns;
	// A thread that is entering a monitor wakes periodically to try again. After such a timeout
	// this is the condition variable that it waited on, until the wait is logged. Otherwise 0.
	uint64_t retried_on;
	uint64_t condition;
	char monitor_class[TK_CLASS_NAME_BYTES]; // May be empty.
};

static uint32_t blocker_offset; // Of Thread.parkBlocker; 0 if it is unknown.
// Indexed by thread, since an agent that is loaded late has little thread-local storage.
static struct waiter *waiters;

// NULL in a thread that the agent does not know.
static struct waiter *own_waiter(void)
{
	return waiters && tk_this_thread ? &waiters[tk_this_thread->index] : NULL;
}

// The class of the object that the thread has given to LockSupport.park, or 0.
static uint64_t find_blocker_class(struct tk_hotspot *vm, uint64_t thread)
{
	bool is_virtual = tk_jvm_is_carrying() && vm->describes_continuations;
	uint64_t handle = is_virtual ? vm->layout.thread_virtual_object : vm->layout.thread_object;
	uint64_t epoch = blocker_offset ? tk_objects_epoch(vm) : 0;
	struct tk_object object;
	if (!epoch || !tk_object_read(vm, tk_object_in_handle(vm, tk_vm_word(vm, thread + handle)),
				      blocker_offset + 8, &object))
		return 0;
	uint64_t blocker = tk_object_reference(vm, &object, blocker_offset);
	return blocker && tk_object_read(vm, blocker, HEADER_BYTES, &object) &&
			       tk_objects_epoch(vm) == epoch
		       ? tk_object_class(vm, &object)
		       : 0;
}

// A concurrent collector may have moved the blocker as it was read, and `class` may then be any
// number.
static bool read_class(struct tk_hotspot *vm, uint64_t address, void *out, size_t size)
{
	return tk_objects_move_concurrently(vm) ? tk_runtime_read(&vm->runtime, address, out, size)
						: tk_runtime_load(&vm->runtime, address, out, size);
}

static bool read_class_name(struct tk_hotspot *vm, uint64_t class, char out[TK_CLASS_NAME_BYTES])
{
	uint64_t symbol;
	uint16_t length;
	char text[TK_CLASS_NAME_BYTES];
	if (!read_class(vm, class + vm->layout.class_name, &symbol, sizeof symbol) ||
	    !read_class(vm, symbol + vm->layout.symbol_length, &length, sizeof length))
		return false;
	size_t size = TK_MIN((size_t)length, sizeof text);
	if (!size || !read_class(vm, symbol + vm->layout.symbol_text, text, size))
		return false;
	tk_java_type_name(text, size, out, TK_CLASS_NAME_BYTES);
	return true;
}

// A lock parks on an object of an inner class, such as ReentrantLock$NonfairSync. This cuts the
// name to the outer class, which users know, and returns whether it was such a lock.
static bool cut_inner_class(char *name)
{
	char *inner = strrchr(name, '$');
	bool is_lock = inner && (!strcmp(inner, "$Sync") || !strcmp(inner, "$NonfairSync") ||
				 !strcmp(inner, "$FairSync"));
	if (is_lock)
		*inner = 0;
	return is_lock;
}

static void name_park(struct tk_hotspot *vm, uint64_t thread, struct waiter *waiter)
{
	char name[TK_CLASS_NAME_BYTES];
	uint64_t class = find_blocker_class(vm, thread);
	if (class && read_class_name(vm, class, name))
		waiter->is_for_lock = cut_inner_class(name);
	else
		strcpy(name, "LockSupport.park");
	tk_waits_name(TK_WAITED_JAVA_LOCK, 0, name);
}

// Whether the name of the calling thread's innermost Java method begins with `prefix`.
static bool is_called_by(const char *prefix)
{
	uintptr_t java_sp = tk_jvm_java_caller_sp();
	if (!java_sp)
		return false;
	ucontext_t context;
	tk_context_here(&context);
	uint64_t frame_keys[MAX_VM_FRAMES], sps[MAX_VM_FRAMES];
	uint32_t depth = tk_stack_walk(tk_this_thread, &context, frame_keys, sps, MAX_VM_FRAMES,
				       &(bool){false});
	uint32_t at = 0;
	while (at < depth && (sps[at] < java_sp || !tk_frame_key_is_managed(frame_keys[at])))
		at++;
	struct tk_name name;
	const char *text = at < depth ? tk_names_read(tk_runtimes_name_table(),
						      tk_managed_key_name(frame_keys[at]), &name)
				      : NULL;
	return text && name.name_size >= strlen(prefix) && !memcmp(text, prefix, strlen(prefix));
}

// False for the JVM's waits for its own locks.
static bool classify(struct tk_hotspot *vm, uint64_t thread, const struct tk_waited *on,
		     enum wait_kind *kind)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	if (on->type == TK_WAITED_SEMAPHORE) {
		// Under ZGC a semaphore wait is an allocation stall, unless the thread itself asked
		// for a collection.
		*kind = STALL;
		return vm->objects.is_zgc && !is_called_by("java.lang.Runtime.gc");
	}
	// The condition variable on which a thread parks is a part of its JavaThread.
	*kind = on->id - thread < layout->thread_bytes             ? PARK
		: tk_vm_word(vm, thread + layout->thread_entering) ? MONITOR_ENTRY
		: tk_vm_word(vm, thread + layout->thread_waiting)  ? MONITOR_WAIT
								   : SLEEP;
	return *kind != SLEEP || is_called_by("java.lang.Thread.sleep");
}

static bool before_wait(struct tk_waited *on, uint64_t *start_ns, uintptr_t caller)
{
	struct tk_hotspot *vm = tk_jvm.hotspot;
	if (caller < vm->runtime.binary.start || caller >= vm->runtime.binary.end ||
	    !tk_jvm_is_recorded())
		return false;
	uint64_t thread = tk_jvm_own_thread();
	struct waiter *waiter = own_waiter();
	if (thread)
		waiter->is_for_lock = false;
	if (!thread || !classify(vm, thread, on, &waiter->kind))
		return false;
	if (waiter->kind == SLEEP) {
		*on = (struct tk_waited){TK_WAITED_TIMER};
		return false;
	}
	if (waiter->kind == PARK && tk_waits_thread())
		name_park(vm, thread, waiter);
	else if (waiter->kind != PARK && waiter->kind != STALL && *waiter->monitor_class)
		tk_waits_name(TK_WAITED_MONITOR, 0, waiter->monitor_class);
	if (waiter->kind != MONITOR_ENTRY || waiter->retried_on != on->id)
		waiter->start_ns = tk_clock_ns(CLOCK_MONOTONIC);
	waiter->is_marked = waiter->kind == STALL || tk_jvm_is_carrying();
	waiter->condition = on->id;
	waiter->retried_on = 0;
	*start_ns = tk_time_of_program(waiter->start_ns);
	return true;
}

static void write_marker(const struct waiter *waiter)
{
	static const char *const reasons[] = {
		[PARK] = "parked",
		[MONITOR_ENTRY] = "entering a monitor",
		[MONITOR_WAIT] = "in Object.wait",
		[STALL] = NULL,
	};
	bool is_stall = waiter->kind == STALL;
	struct tokay_marker marker = {.name = is_stall ? "Allocation stall"
						       : "Virtual thread pinned",
				      .category = is_stall ? "GC" : "Locks",
				      .text = reasons[waiter->kind],
				      .flags = TOKAY_MARKER_STACK,
				      .start_ns = waiter->start_ns,
				      .end_ns = tk_clock_ns(CLOCK_MONOTONIC)};
	uintptr_t java_sp = tk_jvm_java_caller_sp();
	if (java_sp && (is_stall || marker.end_ns - marker.start_ns >= SHORTEST_PIN_NS))
		tk_marker_write(&marker, java_sp);
}

static bool after_wait(int error)
{
	struct waiter *waiter = own_waiter();
	tk_waits_end_name();
	// Without the monitor's class, no event will tell when it has been entered.
	if (waiter->kind == MONITOR_ENTRY && error == ETIMEDOUT && *waiter->monitor_class)
		waiter->retried_on = waiter->condition;
	else if (waiter->is_marked)
		write_marker(waiter);
	return waiter->retried_on;
}

bool tk_jvm_is_parked_on_lock(const struct tk_agent_thread *thread)
{
	return waiters && waiters[thread->index].is_for_lock;
}

void tk_jvm_waits_begin_monitor(const char class[TK_CLASS_NAME_BYTES])
{
	struct waiter *waiter = own_waiter();
	if (waiter) {
		memcpy(waiter->monitor_class, class, strlen(class) + 1);
		waiter->retried_on = 0;
	}
}

// Logs a wait that ended without a waker: the thread timed out, tried again and got the monitor.
static void log_retried_wait(const struct waiter *waiter)
{
	struct tk_agent_thread *thread = tk_waits_thread();
	if (waiter->is_marked)
		write_marker(waiter);
	if (!thread)
		return;
	tk_waits_name(TK_WAITED_MONITOR, 0, waiter->monitor_class);
	struct tk_timed_wait wait;
	tk_wait_begin_at(&wait, thread, NULL,
			 (struct tk_waited){TK_WAITED_CONDVAR, .id = waiter->retried_on},
			 tk_time_of_program(waiter->start_ns));
	tk_wait_end(&wait, TK_SHORTEST_SLEEP_NS);
	tk_waits_end_name();
}

void tk_jvm_waits_end_monitor(void)
{
	struct waiter *waiter = own_waiter();
	if (!waiter)
		return;
	if (waiter->retried_on)
		log_retried_wait(waiter);
	waiter->retried_on = 0;
	*waiter->monitor_class = 0;
}

// HotSpot's jfieldID for an instance field is the field's offset, shifted left past two tag bits.
static uint32_t find_blocker_offset(JNIEnv *jni)
{
	jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
	uintptr_t id = class ? (uintptr_t)(*jni)->GetFieldID(jni, class, "parkBlocker",
							     "Ljava/lang/Object;")
			     : 0;
	tk_jvm_failed(jni);
	return id % 4 == 2 && id / 4 + 8 <= TK_OBJECT_COPY_BYTES ? (uint32_t)(id / 4) : 0;
}

void tk_jvm_waits_start(JNIEnv *jni)
{
	static const struct tk_wait_observer observer = {before_wait, after_wait};
	if (!tk_jvm.hotspot || !tk_jvm.hotspot->describes_locks ||
	    !tk_vm_has_started(tk_jvm.hotspot))
		return;
	tk_objects_prepare(tk_jvm.hotspot);
	blocker_offset = find_blocker_offset(jni);
	waiters = tk_memory_map(TK_MAX_THREADS * sizeof *waiters);
	if (waiters)
		tk_wait_observer = &observer;
}

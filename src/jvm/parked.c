// A virtual thread resumes with the stack that it parked with, so the stack is taken on resuming,
// when the length of the park is known. When there are many parks, they are sampled in proportion
// to their length, and each sample is weighted to stand for those left out.
#include "jvm/parked.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "agent/session/events.h"
#include "agent/system/clock.h"
#include "agent/threads/join.h"
#include "base/hash.h"
#include "runtimes/hotspot/methods.h"
#include "wire/annotations.h"

#define THREAD_NAME "(virtual threads)"
// tk_jvm_parked_collect leaves shorter parks to be recorded when the thread resumes.
#define LONG_PARK_NS UINT64_C(250000000)
#define LEAST_INTERVAL_NS UINT64_C(100000)
#define WINDOW_NS UINT64_C(100000000)

enum {
	MAX_FRAMES = 1024,
	SAMPLES_IN_WINDOW = 32,      // For each carrier. Past that, its interval doubles.
	SAMPLES_IN_COLLECTION = 128, // On average, in one tk_jvm_parked_collect.
};

// What a virtual thread's local storage points to, once it has first left its carrier.
struct virtual_thread {
	struct virtual_thread *next;
	jweak object;
	// The start of the parked time that is not recorded yet, or 0 while the thread runs.
	// Whichever thread changes this value records the time up to then.
	_Atomic uint64_t since_ns;
	_Atomic bool has_ended;
};

struct carrier {
	bool is_carrying;
	uint32_t samples; // In this window.
	uint64_t window_end_ns;
	uint64_t interval_ns; // The mean parked time between samples.
};

static jvmtiEnv *parked_jvmti;
static uint32_t listening_session;
// Carriers push to `new_threads` without a lock. `lock` guards `known_threads`, `parked_jvmti` and
// `listening_session`.
static struct virtual_thread *_Atomic new_threads;
static struct virtual_thread *known_threads;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread struct carrier carrier __attribute__((tls_model("initial-exec")));

struct stack {
	jint depth;
	bool is_cut;
	jvmtiFrameInfo frames[MAX_FRAMES];
};

// Picks a park with probability length / interval, and always if it is longer than the interval.
static bool is_picked(const struct virtual_thread *thread, uint64_t since_ns, uint64_t now_ns,
		      uint64_t interval_ns)
{
	uint64_t random = tk_hash_add(tk_hash_u64(now_ns ^ (uintptr_t)thread), since_ns);
	return now_ns > since_ns && random % interval_ns < now_ns - since_ns;
}

// Pass the thread's object even for the current thread: with NULL, most JVMTI calls would stall
// every carrier.
static bool take_stack(jthread thread, struct stack *stack)
{
	if ((*parked_jvmti)
		    ->GetStackTrace(parked_jvmti, thread, 0, MAX_FRAMES, stack->frames,
				    &stack->depth))
		stack->depth = 0;
	stack->is_cut = !stack->depth || stack->depth == MAX_FRAMES;
	return stack->depth;
}

// The classes of the stack's methods must be loaded. With no frames, the time still counts.
static void write_sample(const struct stack *stack, uint64_t since_ns, uint64_t now_ns,
			 uint64_t interval_ns)
{
	struct tk_agent_thread *writer = tk_calling_thread();
	size_t depth = (size_t)stack->depth;
	struct tk_suspension_record *record = tk_event_begin(
		writer, TK_RECORD_SUSPENSION,
		sizeof *record + depth * sizeof *record->frame_keys + sizeof THREAD_NAME);
	if (!record)
		return;
	record->record.flags = stack->is_cut ? TK_MARKER_TRUNCATED : 0;
	record->start_ns = since_ns;
	record->end_ns = now_ns;
	record->weight_ns = TK_MAX(now_ns - since_ns, interval_ns);
	record->depth = depth;
	for (size_t i = 0; i < depth; i++) {
		// A jmethodID is the address of a pointer to the Method.
		const uint64_t *method = (const uint64_t *)stack->frames[i].method;
		record->frame_keys[i] = method && *method
						? tk_method_frame_key(tk_jvm.hotspot, *method,
								      stack->frames[i].location, 0)
						: tk_managed_key(TK_NAME_UNKNOWN, 0, 0);
	}
	memcpy(record->frame_keys + depth, THREAD_NAME, sizeof THREAD_NAME);
	tk_event_end(writer, &record->record);
}

static struct virtual_thread *current_thread(jvmtiEnv *jvmti)
{
	void *thread = NULL;
	(*jvmti)->GetThreadLocalStorage(jvmti, NULL, &thread);
	return thread;
}

static struct virtual_thread *add_thread(jvmtiEnv *jvmti, JNIEnv *jni, jthread object)
{
	struct virtual_thread *thread = calloc(1, sizeof *thread);
	if (!thread)
		return NULL;
	thread->object = (*jni)->NewWeakGlobalRef(jni, object);
	if (!thread->object)
		tk_jvm_failed(jni);
	bool failed = !thread->object || (*jvmti)->SetThreadLocalStorage(jvmti, object, thread);
	thread->has_ended = failed;
	thread->next = new_threads;
	while (!atomic_compare_exchange_weak(&new_threads, &thread->next, thread))
		continue;
	return failed ? NULL : thread;
}

static void on_unmount(jvmtiEnv *jvmti, ...)
{
	carrier.is_carrying = false;
	va_list arguments;
	va_start(arguments, jvmti);
	JNIEnv *jni = va_arg(arguments, JNIEnv *);
	jthread object = va_arg(arguments, jthread);
	va_end(arguments);
	struct virtual_thread *thread = current_thread(jvmti);
	if (thread || (thread = add_thread(jvmti, jni, object)))
		thread->since_ns = tk_now_ns();
}

// The interval depends only on earlier samples, which keeps the estimate unbiased.
static void adjust_interval(uint64_t now_ns)
{
	if (carrier.samples >= SAMPLES_IN_WINDOW) {
		carrier.interval_ns *= 2;
		carrier.samples = SAMPLES_IN_WINDOW / 2;
	}
	if (now_ns < carrier.window_end_ns)
		return;
	uint64_t quiet_windows = (now_ns - carrier.window_end_ns) / WINDOW_NS +
				 (carrier.samples < SAMPLES_IN_WINDOW / 4);
	carrier.interval_ns = TK_MAX(quiet_windows < 64 ? carrier.interval_ns >> quiet_windows : 0,
				     LEAST_INTERVAL_NS);
	carrier.samples = 0;
	carrier.window_end_ns = now_ns + WINDOW_NS;
}

__attribute__((noinline)) static void sample_own_park(jthread object, uint64_t since_ns,
						      uint64_t now_ns)
{
	struct stack stack;
	take_stack(object, &stack);
	write_sample(&stack, since_ns, now_ns, carrier.interval_ns);
	carrier.samples++;
}

static void on_mount(jvmtiEnv *jvmti, ...)
{
	carrier.is_carrying = true;
	struct virtual_thread *thread = current_thread(jvmti);
	uint64_t since_ns = thread ? atomic_exchange(&thread->since_ns, 0) : 0;
	if (!since_ns || !tk_jvm_is_recorded())
		return;
	uint64_t now_ns = tk_now_ns();
	adjust_interval(now_ns);
	if (!is_picked(thread, since_ns, now_ns, carrier.interval_ns))
		return;
	va_list arguments;
	va_start(arguments, jvmti);
	va_arg(arguments, JNIEnv *);
	sample_own_park(va_arg(arguments, jthread), since_ns, now_ns);
	va_end(arguments);
}

static void on_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread object)
{
	struct virtual_thread *thread = current_thread(jvmti);
	if (thread)
		thread->has_ended = true;
}

bool tk_jvm_is_carrying(void)
{
	return carrier.is_carrying;
}

static void take_new_threads(void)
{
	for (struct virtual_thread *next, *thread = atomic_exchange(&new_threads, NULL); thread;
	     thread = next) {
		next = thread->next;
		thread->next = known_threads;
		known_threads = thread;
	}
}

// Frees the threads that have ended. Returns the total unrecorded parked time of those whose
// `since_ns` is at or before `latest_ns`.
static uint64_t sweep(JNIEnv *jni, uint64_t latest_ns, uint64_t now_ns)
{
	uint64_t total_ns = 0;
	for (struct virtual_thread **link = &known_threads, *thread; (thread = *link);) {
		uint64_t since_ns = thread->since_ns;
		if (!thread->has_ended) {
			total_ns += since_ns && since_ns <= latest_ns ? now_ns - since_ns : 0;
			link = &thread->next;
			continue;
		}
		*link = thread->next;
		if (thread->object)
			(*jni)->DeleteWeakGlobalRef(jni, thread->object);
		free(thread);
	}
	return total_ns;
}

// Drops the two innermost frames, from Continuation.yield0 on. A parked stack has them when another
// thread reads it, but not when its carrier does, on resuming.
static void drop_yield(struct stack *stack)
{
	char *name;
	if (stack->depth <= 2 ||
	    (*parked_jvmti)
		    ->GetMethodName(parked_jvmti, stack->frames[0].method, &name, NULL, NULL))
		return;
	if (!strcmp(name, "yield0")) {
		stack->depth -= 2;
		memmove(stack->frames, stack->frames + 2,
			(size_t)stack->depth * sizeof *stack->frames);
	}
	(*parked_jvmti)->Deallocate(parked_jvmti, (unsigned char *)name);
}

// The thread may resume at any moment. If it does, its carrier records the time.
static void sample_other_park(JNIEnv *jni, struct virtual_thread *thread, uint64_t since_ns,
			      uint64_t now_ns, uint64_t interval_ns)
{
	if ((*jni)->PushLocalFrame(jni, MAX_FRAMES + 1)) {
		tk_jvm_failed(jni);
		return;
	}
	jthread object = (*jni)->NewLocalRef(jni, thread->object);
	struct stack stack;
	// A thread that nothing can unpark may have been collected.
	bool is_alive = object && take_stack(object, &stack);
	if (is_alive)
		drop_yield(&stack);
	// The local reference to each method's class keeps the class loaded.
	jclass class;
	for (jint i = 0; is_alive && i < stack.depth; i++)
		if ((*parked_jvmti)
			    ->GetMethodDeclaringClass(parked_jvmti, stack.frames[i].method, &class))
			stack.frames[i].method = NULL;
	if (is_alive && atomic_compare_exchange_strong(&thread->since_ns, &since_ns, now_ns))
		write_sample(&stack, since_ns, now_ns, interval_ns);
	if (!object)
		thread->has_ended = true;
	(*jni)->PopLocalFrame(jni, NULL);
}

void tk_jvm_parked_collect(JNIEnv *jni, bool all)
{
	if (!parked_jvmti)
		return;
	pthread_mutex_lock(&lock);
	take_new_threads();
	uint64_t now_ns = tk_now_ns(), latest_ns = now_ns - (all ? 1 : LONG_PARK_NS);
	uint64_t interval_ns =
		TK_MAX(sweep(jni, latest_ns, now_ns) / SAMPLES_IN_COLLECTION, LEAST_INTERVAL_NS);
	for (struct virtual_thread *thread = known_threads; thread; thread = thread->next) {
		uint64_t since_ns = thread->since_ns;
		if (!since_ns || since_ns > latest_ns || thread->has_ended)
			continue;
		if (is_picked(thread, since_ns, now_ns, interval_ns))
			sample_other_park(jni, thread, since_ns, now_ns, interval_ns);
		else
			atomic_compare_exchange_strong(&thread->since_ns, &since_ns, now_ns);
	}
	pthread_mutex_unlock(&lock);
}

void tk_jvm_parked_start(void)
{
	if (!tk_jvm.hotspot || tk_jvm.hotspot->layout.version < 21 ||
	    tk_session.settings.leaves_waits)
		return;
	pthread_mutex_lock(&lock);
	if (!parked_jvmti)
		parked_jvmti = tk_jvm_listen_to_switches(on_mount, on_unmount, on_end);
	// Any known thread may have run since the last recording, so its start time is stale.
	take_new_threads();
	for (struct virtual_thread *thread = known_threads; thread; thread = thread->next)
		thread->since_ns = 0;
	if (parked_jvmti)
		tk_jvm_enable_switches(parked_jvmti, true);
	listening_session = tk_session.number;
	pthread_mutex_unlock(&lock);
}

void tk_jvm_parked_stop(void)
{
	pthread_mutex_lock(&lock);
	if (parked_jvmti && (listening_session != tk_session.number || !tk_jvm_is_recorded()))
		tk_jvm_enable_switches(parked_jvmti, false);
	pthread_mutex_unlock(&lock);
}

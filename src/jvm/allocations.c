// The JVM picks the samples, by bytes, with exponential gaps. Each sampled object gets a tag, which
// the JVM hands back once it has collected the object.
#include "jvm/allocations.h"

#include "agent/heap/blocks.h"
#include "jvm/threads.h"

enum state {
	UNUSED,
	LIVE,
	UNREACHED, // Not reached yet by the search for live objects at the JVM's exit.
};

// Indexed by JVMTI tag, which is the object's cell in the table of live blocks.
static _Atomic uint8_t *states;
static _Atomic uint32_t highest_cell;
static _Atomic bool is_exiting;

static void on_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
			  jclass class, jlong size)
{
	char name[TK_CLASS_NAME_BYTES];
	if (is_exiting || !tk_jvm_is_recorded())
		return;
	uint32_t cell = tk_heap_record(&(struct tk_allocation){
		.heap = TK_HEAP_JAVA,
		.size = (uint64_t)size,
		.interval = tk_session.settings.memory_interval,
		.type = tk_jvm_class_name(jvmti, class, name) ? name : NULL,
		.caller_sp = tk_jvm_java_caller_sp(),
	});
	if (!cell)
		return;
	for (uint32_t highest = highest_cell; highest < cell;)
		atomic_compare_exchange_weak(&highest_cell, &highest, cell);
	states[cell] = LIVE;
	(*jvmti)->SetTag(jvmti, object, cell);
}

static void on_free(jvmtiEnv *jvmti, jlong tag)
{
	if (!is_exiting && atomic_exchange(&states[tag], UNUSED) != UNUSED)
		tk_heap_end_block((uint32_t)tag);
}

static jint on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info,
			 jlong class_tag, jlong referrer_class_tag, jlong size, jlong *tag,
			 jlong *referrer_tag, jint length, void *unused)
{
	atomic_compare_exchange_strong(&states[*tag], &(uint8_t){UNREACHED}, LIVE);
	return JVMTI_VISIT_OBJECTS;
}

// At exit, garbage that has not been collected yet would look like a leak. Forcing a collection
// could run the program's finalizers and cleaners, so this follows references from the roots
// instead, and counts what it does not reach as freed.
static void on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	if (!tk_jvm_is_recorded())
		return;
	is_exiting = true;
	uint32_t highest = highest_cell;
	for (uint32_t cell = 1; cell <= highest; cell++)
		atomic_compare_exchange_strong(&states[cell], &(uint8_t){LIVE}, UNREACHED);
	if (!highest ||
	    (*jvmti)->FollowReferences(
		    jvmti, JVMTI_HEAP_FILTER_UNTAGGED, NULL, NULL,
		    &(jvmtiHeapCallbacks){.heap_reference_callback = on_reference}, NULL))
		return;
	for (uint32_t cell = 1; cell <= highest; cell++)
		if (atomic_compare_exchange_strong(&states[cell], &(uint8_t){UNREACHED}, UNUSED))
			tk_heap_end_block(cell);
}

void tk_jvm_allocations_start(void)
{
	if (!tk_heap_is_on())
		return;
	// Only one JVMTI agent at a time can have can_generate_sampled_object_alloc_events.
	const jvmtiCapabilities capabilities = {.can_generate_sampled_object_alloc_events = 1,
						.can_generate_object_free_events = 1,
						.can_tag_objects = 1};
	jvmtiEnv *jvmti = tk_jvm_listen(&capabilities, &(jvmtiEventCallbacks){0});
	jint interval = (jint)TK_MIN(tk_session.settings.memory_interval, (uint64_t)INT32_MAX);
	if (!jvmti || !(states = tk_memory_map(tk_level_first_cell(TK_HEAP_LEVELS))) ||
	    (*jvmti)->SetHeapSamplingInterval(jvmti, interval) ||
	    !tk_jvm_enable(jvmti, &(jvmtiEventCallbacks){.SampledObjectAlloc = on_allocation,
							 .ObjectFree = on_free,
							 .VMDeath = on_death}))
		tk_session.shared->heap.gaps |= TK_GAP_RUNTIME_REFUSED;
}

// JVMTI tells when a pause begins and ends. Its cause is in the counters that jstat reads.
#include "jvm/gc_pauses.h"

#include <string.h>

#include "agent/system/clock.h"
#include "agent/threads/markers.h"
#include "jvm/watcher.h"

#define NO_CAUSE "No GC"

// Point to the JVM's own strings, or are NULL. As a collection ends, the JVM copies the current
// cause to the last cause.
static const char *current_cause;
static const char *last_cause;

static uint64_t pause_start_ns;
static uint32_t collections_before;

// The value of a counter, or NULL. With -XX:-UsePerfData there are none.
static const char *find_counter(struct tk_hotspot *vm, const char *name)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t counters = vm->describes_counters ? tk_vm_word(vm, layout->counters_at) : 0;
	if (!counters)
		return NULL;
	const char *entry =
		(const char *)counters + tk_vm_int(vm, counters + layout->counters_first);
	for (int32_t left = tk_vm_int(vm, counters + layout->counters_count); left > 0; left--) {
		uint64_t at = (uintptr_t)entry;
		if (!strcmp(entry + tk_vm_int(vm, at + layout->counter_name), name))
			return entry + tk_vm_int(vm, at + layout->counter_value);
		entry += tk_vm_int(vm, at + layout->counter_bytes);
	}
	return NULL;
}

static uint32_t count_collections(void)
{
	struct tk_hotspot *vm = tk_jvm.hotspot;
	return (uint32_t)tk_vm_int(vm, tk_vm_word(vm, vm->layout.heap_at) +
					       vm->layout.heap_collections);
}

// NULL for a pause within a concurrent cycle, such as G1's Remark.
static const char *cause_of_pause(void)
{
	if (!current_cause || !last_cause)
		return NULL;
	if (strcmp(current_cause, NO_CAUSE) != 0)
		return current_cause;
	bool has_ended = count_collections() != collections_before;
	return has_ended && strcmp(last_cause, NO_CAUSE) != 0 ? last_cause : NULL;
}

// Makes walks check their cached methods again. A method that is running now can be unloaded only
// by a collection that has yet to begin, and every collection begins with a pause.
static void begin_epoch(void)
{
	if (tk_jvm.hotspot)
		tk_jvm.hotspot->epoch++;
}

// These two run with the world stopped, on the VM's own thread, and may not call the JVM.
static void on_pause(jvmtiEnv *jvmti)
{
	pause_start_ns = tk_clock_ns(CLOCK_MONOTONIC);
	collections_before = current_cause ? count_collections() : 0;
	begin_epoch();
}

static void on_pause_end(jvmtiEnv *jvmti)
{
	begin_epoch();
	if (pause_start_ns)
		tk_marker_write(&(struct tokay_marker){.name = "GC pause",
						       .category = "GC",
						       .text = cause_of_pause(),
						       .start_ns = pause_start_ns},
				0);
	pause_start_ns = 0;
	if (tk_jvm_is_recorded())
		tk_jvm_watcher_wake();
}

void tk_jvm_gc_pauses_start(void)
{
	if (tk_jvm.hotspot) {
		current_cause = find_counter(tk_jvm.hotspot, "sun.gc.cause");
		last_cause = find_counter(tk_jvm.hotspot, "sun.gc.lastCause");
	}
	tk_jvm_listen(&(jvmtiCapabilities){.can_generate_garbage_collection_events = 1},
		      &(jvmtiEventCallbacks){.GarbageCollectionStart = on_pause,
					     .GarbageCollectionFinish = on_pause_end});
}

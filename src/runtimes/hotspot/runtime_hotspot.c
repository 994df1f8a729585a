// HotSpot, the JVM of OpenJDK, as a runtime. Its part inside the agent is in src/jvm.
#include "runtimes/hotspot/vm_structs.h"
#include "runtimes/hotspot/walk.h"

// The recorder is not told when classes are unloaded, so it checks a cached method again after this
// long. If another class takes the very same address sooner, it is shown with the old name.
#define CACHE_LIFE_NS UINT64_C(20000000)

_Static_assert(sizeof(struct tk_java_walk) <= TK_RUNTIME_WALK_BYTES, "it must fit");

// The agent calls this outside any signal handler.
static enum tk_runtime_state open_vm(struct tk_runtime *runtime)
{
	struct tk_hotspot *vm = (struct tk_hotspot *)runtime;
	vm->is_own = runtime->memory->is_own;
	return tk_hotspot_read_layout(vm);
}

TK_SIGSAFE static bool start_walk(struct tk_runtime_walk *part)
{
	struct tk_hotspot *vm = (struct tk_hotspot *)part->runtime;
	if (!tk_vm_has_started(vm))
		return false;
	if (!vm->is_own)
		vm->epoch = 1 + part->thread->now_ns / CACHE_LIFE_NS;
	tk_java_walk_start((struct tk_java_walk *)part);
	return true;
}

// JVMTI hides these threads, so their names come from the kernel, which cuts them to 15 bytes.
static const struct tk_long_thread_name hidden_threads[] = {
	{"C1 CompilerThread", true},
	{"C2 CompilerThread", true},
	{"JVMCI CompilerThread", true},
	{"JVMCI-native CompilerThread", true},
	{"Shenandoah GC Threads#", true},
	{"Shenandoah Control Thread"},
	{"Monitor Deflation Thread"},
	{"VM Periodic Task Thread"},
	{"StringDedupThread"},
	{"StringDedupProcessor"},
	{"JFR Recorder Thread"},
	{0},
};

const struct tk_runtime_kind tk_runtime_hotspot = {
	.name = "the JVM",
	.language = "Java",
	.symbol = "gHotSpotVMStructs",
	.file_prefix = "libjvm.so",
	.size = sizeof(struct tk_hotspot),
	.is_opened_by_hook = true,
	.late_walk_warning =
		"'s Java methods were named a moment after each sample, so one that the "
		"JVM unloaded meanwhile may have another's name",
	.long_thread_names = hidden_threads,
	.open = open_vm,
	.start = start_walk,
	.next = tk_java_walk_next,
	.rescue = tk_java_walk_rescue,
};

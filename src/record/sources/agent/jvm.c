// Tells the user about each JVM, and knows its main thread and the names of its hidden ones.
#include "record/sources/agent/jvm.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/log.h"
#include "record/model/tasks.h"
#include "stacks/java_frames.h"

tk_frame_id tk_jvm_frame(struct tk_recording *recording, const struct tk_image *image,
			 uint64_t code)
{
	uint32_t first = image->shared->jvm.names_slot;
	bool fits = first < image->slot_count &&
		    (image->slot_count - first) * sizeof(struct tk_slot) >= TK_JAVA_NAMES_BYTES;
	return tk_java_frame(recording->profile,
			     fits ? (const uint64_t *)&image->shared->slots[first] : NULL, code);
}

static void announce(struct tk_recording *recording, const struct tk_image *image, uint32_t support)
{
	pid_t pid = image->process->pid;
	uint32_t version = image->shared->jvm.version;
	tk_log(TK_LOG_VERBOSE, "JVM %" PRIu32 " in process %d: sampling started", version, pid);
	if (support == TK_JVM_SUPPORTED)
		return;
	const char *reason = support == TK_JVM_NO_TABLES     ? "it is not HotSpot"
			     : support == TK_JVM_UNKNOWN_CPU ? "tokay reads them only on x86-64"
			     : support == TK_JVM_NO_MEMORY
				     ? "a resource limit leaves no room for their names"
				     : "its tables are not those of JDK 17, 21 or 25";
	tk_profile_warn(recording->profile,
			"the JVM in process %d has native frames, but no Java frames: %s", pid,
			reason);
}

void tk_jvm_end_round(struct tk_recording *recording, struct tk_image *image, uint64_t samples)
{
	struct tk_recorded_jvm *jvm = &image->jvm;
	uint32_t support = image->shared->jvm.support;
	if (support == TK_JVM_NONE)
		return;
	if (!jvm->announced)
		announce(recording, image, support);
	jvm->announced = true;
	jvm->samples += samples;
	struct tk_recorded_thread *main =
		jvm->has_main ? NULL
			      : tk_thread_find_own(image->process, image->shared->jvm.main_tid);
	if (main)
		jvm->has_main = tk_thread_row(recording, main)->main = true;
}

void tk_jvm_end(struct tk_recording *recording, const struct tk_image *image)
{
	if (!image->jvm.announced)
		return;
	const struct tk_profile *profile = recording->profile;
	TK_AUTO(buffer) struct tk_buffer names = {0};
	for (size_t i = 0; i < profile->threads.count; i++) {
		if (profile->threads.items[i].process != image->process->row)
			continue;
		tk_buffer_text(&names, names.size ? ", " : "");
		tk_buffer_text(&names, tk_string(profile, profile->threads.items[i].name));
	}
	tk_log(TK_LOG_VERBOSE, "JVM in process %d: sampled the threads %s", image->process->pid,
	       tk_buffer_string(&names));
	tk_log(TK_LOG_VERBOSE, "JVM in process %d: sampling finished, %" PRIu64 " samples",
	       image->process->pid, image->jvm.samples);
}

// JVMTI hides these threads. HotSpot gives each of a kind the lowest number that is free.
static const struct {
	const char *name;
	bool numbered;
} hidden_threads[] = {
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
};

static bool is_taken(const struct tk_recording *recording,
		     const struct tk_recorded_process *process, const char *name)
{
	tk_string_id id;
	bool known = tk_strings_find(&recording->profile->strings, name, &id);
	for (size_t i = 0; known && i < process->threads.count; i++)
		if (tk_thread_row(recording, process->threads.items[i])->name.i == id.i)
			return true;
	return false;
}

const char *tk_jvm_whole_name(const struct tk_recording *recording,
			      const struct tk_recorded_thread *thread, const char *name,
			      char room[64])
{
	const size_t cut = TK_COMM_BYTES - 1;
	for (size_t i = 0; strlen(name) == cut && i < TK_COUNT(hidden_threads); i++) {
		const char *whole = hidden_threads[i].name;
		if (strncmp(name, whole, cut) != 0)
			continue;
		if (!hidden_threads[i].numbered)
			return whole;
		const char *own =
			tk_string(recording->profile, tk_thread_row(recording, thread)->name);
		if (!strncmp(own, whole, strlen(whole)))
			return own;
		unsigned number = 0;
		do
			snprintf(room, 64, "%s%u", whole, number++);
		while (is_taken(recording, thread->process, room));
		return room;
	}
	return name;
}

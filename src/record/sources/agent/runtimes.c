// Reads an image's table of names, logs each of its runtimes, and marks their main thread.
#include "record/sources/agent/runtimes.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/log.h"
#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/names/runtimes.h"
#include "record/sources/waits/futexes.h"
#include "runtimes/kinds.h"
#include "stacks/managed_frames.h"

// NULL if there is none.
static const uint64_t *names_of(struct tk_image *image)
{
	uint32_t first = image->shared->runtimes.names_slot - 1;
	if (first >= image->slot_count ||
	    (image->slot_count - first) * sizeof(struct tk_slot) < TK_NAMES_BYTES)
		return NULL;
	if (image->shared_fd < 0)
		return (const uint64_t *)&image->shared->slots[first];
	if (!image->runtimes.names) {
		void *names = mmap(NULL, TK_NAMES_BYTES, PROT_READ, MAP_SHARED, image->shared_fd,
				   (off_t)tk_shared_bytes(first));
		image->runtimes.names = names == MAP_FAILED ? NULL : names;
	}
	return image->runtimes.names;
}

tk_frame_id tk_image_managed_frame(struct tk_recording *recording, struct tk_image *image,
				   uint64_t frame_key)
{
	image->script_files.pid = image->process->pid;
	return tk_managed_frame(recording->profile, names_of(image), &image->script_files,
				frame_key);
}

static void announce(struct tk_recording *recording, const struct tk_image *image, unsigned index)
{
	const struct tk_shared_runtime *shared = &image->shared->runtimes.each[index];
	char version[sizeof shared->version + 1] = "", problem[sizeof shared->problem + 1] = "";
	memcpy(version, shared->version, sizeof shared->version);
	memcpy(problem, shared->problem, sizeof shared->problem);
	tk_log(TK_LOG_VERBOSE, "%s in process %d, version %s: sampling started",
	       tk_runtime_kinds[index]->name, image->process->pid, *version ? version : "unknown");
	const struct tk_runtime_kind *kind = tk_runtime_kinds[index];
	if (*problem)
		tk_warn_of_runtime(recording, image->process, kind, problem);
	else if (kind->sample_tasks)
		image->process->tasks.kind = kind;
	if (kind->lock_name && shared->lock_size)
		tk_futexes_name(image->process, shared->lock_address, shared->lock_size,
				TK_WAIT_MUTEX, kind->lock_name);
}

void tk_image_runtimes_end_round(struct tk_recording *recording, struct tk_image *image,
				 uint64_t samples)
{
	struct tk_image_runtimes *runtimes = &image->runtimes;
	for (unsigned i = 0; tk_runtime_kinds[i]; i++) {
		if (!(runtimes->announced >> i & 1) && image->shared->runtimes.each[i].is_set) {
			runtimes->announced |= 1U << i;
			announce(recording, image, i);
		}
	}
	if (!runtimes->announced)
		return;
	runtimes->samples += samples;
	pid_t tid = runtimes->has_main ? 0 : image->shared->runtimes.main_tid;
	struct tk_recorded_thread *main = tid ? tk_thread_find_own(image->process, tid) : NULL;
	if (main)
		runtimes->has_main = TK_REPORT(recording, TK_EVENT_IS_MAIN, main);
}

void tk_image_runtimes_end(struct tk_recording *recording, const struct tk_image *image)
{
	if (!image->runtimes.announced)
		return;
	const char *runtime = tk_runtime_kinds[__builtin_ctz(image->runtimes.announced)]->name;
	TK_AUTO(free) char *names = tk_process_thread_names(recording, image->process);
	tk_log(TK_LOG_VERBOSE, "%s in process %d: sampled the threads %s", runtime,
	       image->process->pid, names);
	tk_log(TK_LOG_VERBOSE, "%s in process %d: sampling finished, %" PRIu64 " samples", runtime,
	       image->process->pid, image->runtimes.samples);
}

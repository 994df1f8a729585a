// Turns the records in an image's rings into threads and samples.
#include "record/sources/agent/drain.h"

#include "process/tasks.h"
#include "record/model/events.h"
#include "record/model/samples.h"
#include "record/model/tasks.h"
#include "record/names/generated.h"
#include "record/names/remote_stacks.h"
#include "record/sources/agent/allocations.h"
#include "record/sources/agent/annotations.h"
#include "record/sources/agent/calls.h"
#include "record/sources/agent/frames.h"
#include "record/sources/agent/runtimes.h"
#include "record/sources/offcpu/offcpu.h"
#include "record/system/recording_clock.h"

enum {
	FEW_SLOTS = 64,
	ROUNDS_PER_QUIET_READ = 16,
};

// What one slot's records are read with.
struct drain {
	struct tk_recording *recording;
	struct tk_image *image;
	struct tk_slot_reader *slot;
};

// The record as a `type`, or NULL, marking `reader` damaged, if it is too short for one.
#define RECORD_AS(type, record, reader) \
	((record)->size >= sizeof(type) ? (const type *)(record) : ((reader)->damaged = true, NULL))

static void terminate(char name[TK_COMM_BYTES + 1], const char *comm)
{
	memcpy(name, comm, TK_COMM_BYTES);
	name[TK_COMM_BYTES] = 0;
}

static void read_entry(struct drain *drain, const struct tk_entry_record *entry)
{
	struct tk_recorded_thread *thread = drain->slot->thread;
	if (!entry || !thread || entry->count > (entry->record.size - sizeof *entry) / 8)
		return;
	struct tk_stack_builder *builder = &drain->recording->remote_stacks->builder;
	tk_stack_builder_begin(builder, drain->recording->profile, false);
	for (size_t i = 0; i < entry->count; i++)
		tk_stack_builder_push(builder, tk_image_frame(drain->recording, drain->image,
							      entry->frame_keys[i]));
	TK_REPORT(drain->recording, TK_EVENT_ENTRY, thread, .entry = tk_stack_builder_top(builder));
}

static void read_events(struct drain *drain, uint64_t limit)
{
	struct tk_ring_reader *reader = &drain->slot->events;
	for (const struct tk_record *record;
	     (record = tk_ring_next(reader, limit, &drain->image->event_copy));) {
		drain->recording->event_bytes += record->size;
		switch (record->kind) {
		case TK_RECORD_ENTRY:
			read_entry(drain, RECORD_AS(struct tk_entry_record, record, reader));
			break;
		case TK_RECORD_ALLOCATION:
			reader->damaged |= !tk_allocations_read(drain->recording, drain->image,
								drain->slot, record);
			break;
		case TK_RECORD_RENAME:
			if (RECORD_AS(struct tk_rename_record, record, reader))
				TK_PUSH(drain->image->renames,
					*(const struct tk_rename_record *)record);
			break;
		default:
			reader->damaged |= !tk_annotations_read(drain->recording, drain->image,
								drain->slot->thread, record);
		}
	}
}

static void release_thread(struct drain *drain, int64_t time_ns)
{
	struct tk_recorded_thread *thread = TK_TAKE(drain->slot->thread);
	if (drain->slot->events.ring->lost != drain->slot->events.lost_seen)
		tk_annotations_note_loss(drain->image);
	tk_annotations_end_thread(drain->recording, drain->image, thread, time_ns);
	thread->slot = NULL;
}

void tk_drain_release_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			     int64_t time_ns)
{
	struct tk_image *image = thread->process->image;
	for (size_t i = 0; image && i < image->slots.count && thread->slot; i++)
		if (image->slots.items[i].thread == thread)
			release_thread(&(struct drain){recording, image, &image->slots.items[i]},
				       time_ns);
}

static void end_thread(struct drain *drain, int64_t time_ns)
{
	struct tk_recorded_thread *thread = drain->slot->thread;
	if (!thread)
		return;
	release_thread(drain, time_ns);
	// If it has perf events, their records run on to its very end.
	struct tk_recorded_process *process = thread->process;
	if (process->method == TK_METHOD_PERF && thread->perf.source)
		return;
	*tk_map_slot(&process->ended_tids, (uint64_t)thread->tid) = 0;
	tk_thread_end(drain->recording, thread, time_ns);
}

// A thread that was never named has its creator's name, which is most often the main thread's.
static bool has_own_name(const struct tk_recorded_process *process, const char *name)
{
	char main_name[TK_COMM_BYTES + 1];
	tk_read_thread_name(process->pid, process->pid, main_name);
	return strcmp(name, main_name) != 0;
}

// The recorder's id for a thread that is new to the agent, or 0 if it has gone.
static pid_t outer_tid(const struct tk_recorded_process *process, pid_t own_tid)
{
	if (own_tid == process->own_pid)
		return process->pid;
	if (process->pid == process->own_pid)
		return own_tid;
	tk_id_list tids = {0};
	tk_list_threads(process->pid, &tids);
	pid_t found = 0;
	for (size_t i = 0; !found && i < tids.count; i++) {
		const struct tk_recorded_thread *known = tk_thread_find(process, tids.items[i]);
		if (!(known && known->slot) &&
		    tk_innermost_tid(process->pid, tids.items[i]) == own_tid)
			found = tids.items[i];
	}
	free(tids.items);
	return found;
}

// The thread may be known already: from another source, or from the program before an exec.
static struct tk_recorded_thread *begin_thread(struct drain *drain,
					       const struct tk_thread_record *start,
					       const char *name, int64_t time_ns)
{
	struct tk_recorded_process *process = drain->image->process;
	pid_t tid = outer_tid(process, start->tid);
	struct tk_recorded_thread *known = tid ? tk_thread_find(process, tid) : NULL;
	if (known && !known->slot) {
		known->own_tid = start->tid;
		// The name that the program gave it may have come already, through another thread's
		// ring.
		if (!known->has_given_name)
			tk_thread_rename(drain->recording, known, name, true);
		return known;
	}
	// It has been running since a little before the agent could say so.
	int64_t cpu_ns = (int64_t)TK_MIN(start->cpu_ns, (uint64_t)TK_MAX_TIME_NS);
	bool has_past = start->record.flags & TK_THREAD_ADOPTED ||
			(tid == process->pid && drain->image->main_has_past);
	int64_t earlier_ns = has_past ? 0 : TK_MIN(cpu_ns, time_ns);
	uint64_t room_ns = has_past ? 0 : (uint64_t)(time_ns - earlier_ns);
	int64_t ready_ns = (int64_t)TK_MIN(start->ready_ns, room_ns);
	return tk_thread_begin(drain->recording, process,
			       (struct tk_thread_start){
				       .tid = tid,
				       .own_tid = start->tid,
				       .name = name,
				       .time_ns = (time_ns - earlier_ns - ready_ns) / TK_US * TK_US,
				       .cpu_origin_ns = cpu_ns - earlier_ns,
			       });
}

static void read_boundary(struct drain *drain, const struct tk_thread_record *boundary)
{
	if (!boundary)
		return;
	struct tk_recording *recording = drain->recording;
	struct tk_recorded_process *process = drain->image->process;
	struct tk_slot_reader *slot = drain->slot;
	read_events(drain, TK_MIN(boundary->events_head, tk_ring_head(&slot->events)));
	tk_calls_read(recording, drain->image, slot,
		      TK_MIN(boundary->calls_head, tk_ring_head(&slot->calls)));
	int64_t time_ns = tk_recording_time(recording, boundary->time_ns);
	char name[TK_COMM_BYTES + 1];
	terminate(name, boundary->name);

	if (boundary->record.kind == TK_RECORD_THREAD_END && slot->thread) {
		tk_thread_rename(recording, slot->thread, name, false);
		tk_thread_note_cpu(recording, slot->thread, boundary->cpu_ns);
		TK_REPORT(recording, TK_EVENT_SLEEP_COUNT, slot->thread,
			  .sleeps = {boundary->sleeps, .is_final = true});
	}
	end_thread(drain, time_ns);
	if (boundary->record.kind == TK_RECORD_THREAD_END)
		return;

	slot->used_ns = recording->now_ns;
	slot->frames.count = 0;
	slot->thread = begin_thread(drain, boundary, name, time_ns);
	slot->thread->slot = slot->slot;
	slot->thread->has_agent = true;
	tk_calls_forget_stacks(slot);
	bool is_main = boundary->tid == process->own_pid;
	slot->adopted = (boundary->record.flags & TK_THREAD_ADOPTED) && !is_main;
	if (slot->adopted && has_own_name(process, name))
		TK_REPORT(recording, TK_EVENT_RENAME, slot->thread, .rename.name = name);
	int64_t cpu_ns = tk_thread_note_cpu(recording, slot->thread, boundary->cpu_ns);
	// The program's samples must not claim the time in which it was being loaded.
	if (is_main)
		tk_thread_settle_up_to(recording, slot->thread, time_ns, cpu_ns);
}

// Applies the record to the slot's last stack. False if they do not fit together.
static bool read_stack(struct drain *drain, const struct tk_sample_record *sample, tk_stack_id *out)
{
	struct tk_profile *profile = drain->recording->profile;
	struct tk_slot_reader *slot = drain->slot;
	if (sample->kept > slot->frames.count ||
	    sample->count > (sample->record.size - sizeof *sample) / 8) {
		slot->frames.count = 0;
		return false;
	}
	slot->frames.count = sample->kept;
	for (size_t i = 0; i < sample->count; i++)
		TK_PUSH(slot->frames,
			tk_image_frame(drain->recording, drain->image, sample->frame_keys[i]));

	bool truncated = (sample->record.flags & TK_SAMPLE_TRUNCATED) || !slot->frames.count;
	struct tk_recorded_process *process = drain->image->process;
	int64_t time_ns = tk_recording_time(drain->recording, sample->time_ns);
	bool same = truncated == slot->truncated && !tk_generated_has_names(process);
	slot->truncated = truncated;
	tk_stack_builder_begin(&slot->builder, profile, truncated);
	for (size_t depth = same ? tk_stack_builder_repeat(&slot->builder, sample->kept) : 0;
	     depth < slot->frames.count; depth++)
		tk_stack_builder_push(&slot->builder,
				      tk_generated_frame(drain->recording, process,
							 slot->frames.items[depth], time_ns));
	*out = tk_stack_builder_top(&slot->builder);
	return true;
}

static void warn_of_ticks_alone(struct drain *drain)
{
	tk_warn_of_process(drain->recording, drain->image->process,
			   "%s, so from then on it was sampled at the kernel's tick",
			   TK_TAKE(drain->image->why_ticks_alone));
}

static void read_sample(struct drain *drain, const struct tk_sample_record *sample)
{
	struct tk_recording *recording = drain->recording;
	struct tk_recorded_thread *thread = drain->slot->thread;
	if (!sample || !thread)
		return;
	uint16_t flags = sample->record.flags;
	struct tk_event event = {TK_EVENT_SAMPLE, tk_recording_time(recording, sample->time_ns),
				 .thread = thread};
	event.sample.timer = flags & TK_SAMPLE_NO_STACK ? TK_TIMER_USER_TICK
			     : flags & TK_SAMPLE_KERNEL ? TK_TIMER_KERNEL_TICK
			     : flags & TK_SAMPLE_TICK   ? TK_TIMER_LONE_TICK
							: TK_TIMER_AGENT_PERF;
	event.sample.clock_ns = sample->cpu_ns;
	event.sample.periods = flags & TK_SAMPLE_TICK ? 1 : sample->periods;
	if (flags & (TK_SAMPLE_SYSCALL | TK_SAMPLE_FAULT)) {
		event.sample.entry = flags & TK_SAMPLE_FAULT ? TK_IN_PAGE_FAULT : TK_IN_SYSTEM_CALL;
		event.sample.site = sample->site;
	}
	if (event.sample.timer != TK_TIMER_USER_TICK &&
	    (event.sample.periods > UINT16_MAX ||
	     !read_stack(drain, sample, &event.sample.stack))) {
		drain->slot->samples.damaged = true;
		TK_REPORT_LOSS(recording, .samples = 1);
		return;
	}
	if (event.sample.timer == TK_TIMER_LONE_TICK) {
		int64_t cpu_ns = tk_thread_note_cpu(recording, thread, sample->cpu_ns);
		event.sample.stayed_awake = tk_cpu_time_is_behind(&thread->cpu, cpu_ns) &&
					    tk_offcpu_stayed_awake(recording, thread);
		if (drain->image->why_ticks_alone)
			warn_of_ticks_alone(drain);
	} else if (event.sample.entry) {
		int64_t cpu_ns = tk_thread_note_cpu(recording, thread, sample->cpu_ns);
		event.sample.stayed_awake = tk_cpu_time_lacks_ticks(&thread->cpu, cpu_ns) &&
					    tk_offcpu_stayed_awake(recording, thread);
	}
	tk_model_apply(recording, &event);
}

static void drain_slot(struct drain *drain)
{
	struct tk_slot_reader *slot = drain->slot;
	struct tk_profile *profile = drain->recording->profile;
	// In this order, every event that is seen belongs to a thread whose start is seen too.
	uint64_t calls_limit = tk_ring_head(&slot->calls);
	uint64_t events_limit = tk_ring_head(&slot->events);
	uint64_t samples_limit = tk_ring_head(&slot->samples);

	for (const struct tk_record *record;
	     (record = tk_ring_next(&slot->samples, samples_limit, &drain->image->sample_copy));) {
		if (record->kind == TK_RECORD_SAMPLE)
			read_sample(drain,
				    RECORD_AS(struct tk_sample_record, record, &slot->samples));
		else if (record->kind == TK_RECORD_THREAD_START ||
			 record->kind == TK_RECORD_THREAD_END)
			read_boundary(drain,
				      RECORD_AS(struct tk_thread_record, record, &slot->samples));
		else if (!tk_annotations_read(drain->recording, drain->image, NULL, record))
			slot->samples.damaged = true;
	}
	read_events(drain, events_limit);
	tk_calls_read(drain->recording, drain->image, slot, calls_limit);
	int64_t last_seen_ns;
	if (slot->adopted && slot->thread && !drain->image->shared->exit_ns &&
	    tk_offcpu_has_gone(slot->thread, &last_seen_ns))
		end_thread(drain, last_seen_ns);

	uint64_t lost_samples = tk_ring_release(&slot->samples);
	uint64_t lost_events = tk_ring_release(&slot->events);
	if (lost_samples || lost_events)
		TK_REPORT_LOSS(drain->recording, .samples = lost_samples, .markers = lost_events);
	if (lost_events)
		tk_annotations_note_loss(drain->image);
	if (slot->samples.damaged || slot->events.damaged)
		tk_profile_warn(profile,
				"process %d wrote over the memory that it shares with tokay; "
				"some of its samples are missing",
				drain->image->process->pid);
	slot->samples.damaged = slot->events.damaged = false;
}

// A thread may be renamed by another, whose slot is read before its own. A round later, its start
// has been read, so only the first `count` are dropped. All take effect at once, since --threads
// goes by the name that a thread has when its samples are written.
static void apply_renames(struct tk_recording *recording, struct tk_image *image, size_t count)
{
	for (size_t i = 0; i < image->renames.count; i++) {
		const struct tk_rename_record *rename = &image->renames.items[i];
		struct tk_recorded_thread *thread = tk_thread_find_own(image->process, rename->tid);
		char name[TK_COMM_BYTES + 1];
		terminate(name, rename->name);
		if (thread)
			TK_REPORT(recording, TK_EVENT_RENAME, thread, .rename.name = name);
	}
	image->renames.count -= count;
	if (count)
		memmove(image->renames.items, image->renames.items + count,
			image->renames.count * sizeof *image->renames.items);
}

static void note_use(const struct tk_recording *recording, struct tk_slot_reader *slot)
{
	if (slot->thread)
		slot->used_ns = tk_offcpu_last_ran_ns(recording, slot->thread);
}

// Each slot is on a page of its own, so of a great many, those that have long been quiet take
// turns, and only while there is a doubt about them.
static bool can_wait(const struct tk_recording *recording, const struct tk_image *image, size_t at,
		     bool in_doubt)
{
	return image->slots.count > FEW_SLOTS && at < image->slots_read &&
	       (!in_doubt || (at + image->rounds) % ROUNDS_PER_QUIET_READ) &&
	       recording->now_ns - image->slots.items[at].used_ns > TK_LIVELY_NS;
}

static void drain_slots(struct tk_recording *recording, struct tk_image *image, bool all)
{
	// Other sources report this process's threads too, and must not get ahead of the rings.
	all |= image->process->has_unsampled_threads || image->has_withdrawn;
	// What has come early is waiting for a record in some other slot.
	all |= image->renames.count || image->annotations.early_ends.count ||
	       image->annotations.early_names.count;
	all |= tk_allocations_take_frees(image);
	image->rounds++;
	size_t older_renames = image->renames.count;
	uint64_t older_samples = recording->samples;
	tk_image_find_slots(image);
	bool in_doubt = tk_offcpu_may_have_missed(recording, image->process);
	bool some_woke = tk_offcpu_take_wakings(image->process);
	for (size_t i = 0; i < image->slots.count; i++) {
		struct tk_slot_reader *slot = &image->slots.items[i];
		if (some_woke)
			note_use(recording, slot);
		if (!all && can_wait(recording, image, i, in_doubt))
			continue;
		drain_slot(&(struct drain){recording, image, slot});
		note_use(recording, slot);
	}
	image->slots_read = image->slots.count;
	tk_allocations_apply_frees(recording, image);
	apply_renames(recording, image, older_renames);
	tk_annotations_end_round(recording, image);
	image->has_new_samples = recording->samples > older_samples;
	tk_image_runtimes_end_round(recording, image, recording->samples - older_samples);
}

void tk_drain_image(struct tk_recording *recording, struct tk_image *image)
{
	drain_slots(recording, image, false);
}

void tk_drain_image_finally(struct tk_recording *recording, struct tk_image *image)
{
	drain_slots(recording, image, true);
	apply_renames(recording, image, image->renames.count);
	for (size_t i = 0; i < image->slots.count; i++) {
		struct tk_slot_reader *slot = &image->slots.items[i];
		struct tk_recorded_thread *thread = TK_TAKE(slot->thread);
		if (thread && slot->slot->final_tid == thread->own_tid)
			tk_thread_note_cpu(recording, thread, slot->slot->final_cpu_ns);
		if (thread)
			thread->slot = NULL;
	}
	if (image->shared->confined)
		tk_warn_of_process(
			recording, image->process,
			"set a seccomp filter, so its later threads and children may have "
			"no stacks of running code");
	else if (image->shared->threads_missed && !image->has_withdrawn)
		tk_warn_of_process(
			recording, image->process,
			"has threads that tokay's agent could not sample: it had no timer "
			"or memory to spare for them");
	tk_image_runtimes_end(recording, image);
}

// What all parts of the recorder share: the profile being built, and the processes and threads that
// are being followed. Everything that comes from a process is checked before it gets here.
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "process/proc_files.h"
#include "profile/profile.h"
#include "profile/thread_filter.h"
#include "record/model/blocks.h"
#include "record/model/cpu_time.h"
#include "record/model/offcpu_time.h"
#include "wire/settings.h"

// How a process's running threads are sampled. It may change at any time. Whatever it is, the
// process has its threads, CPU totals and waits.
enum tk_method {
	TK_METHOD_UNDECIDED, // It has just begun, and an agent may yet announce itself.
	TK_METHOD_AGENT,
	TK_METHOD_PERF,
	TK_METHOD_PTRACE,
	TK_METHOD_TOTALS, // They are not.
};

// The CPU time of all the recorded processes together. See record/model/reconcile.h.
struct tk_family_time {
	int64_t recorded_ns;   // Of the processes that have ended.
	int64_t ended_ns;      // The part of that which the kernel's totals should include.
	int64_t unobserved_ns; // The lifetimes of those that ended before any sampler had them.
	int64_t reaped_ns;     // The kernel's count for those that have no recorded parent.
	struct tk_missed_time {
		int64_t shown_ns;
		int64_t checked_ns; // When nothing more was last found to be missing.
		uint32_t row;       // The thread that shows it, plus 1; 0 if there is none yet.
	} missed;
};

struct tk_recording {
	struct tk_profile *profile;
	const struct tk_task_hooks *hooks;      // See record/model/tasks.h.
	struct tk_thread_filter *thread_filter; // NULL takes every thread.
	bool filter_matched;
	struct tk_settings settings;
	int64_t origin_ns;      // tk_monotonic_ns() at the profile's time 0.
	int64_t origin_boot_ns; // The same on CLOCK_BOOTTIME.
	bool runs_command;      // The recorder has started the first process itself.
	int64_t now_ns;         // On the profile's clock, as of this round of the recorder's.
	int64_t interval_ns;    // Between two samples of a running thread.
	int64_t jank_ns;
	int64_t tick_ns;    // See struct tk_cpu_time.
	bool paused;        // What happens meanwhile is dropped, so it need not be sampled.
	bool was_paused;    // At some time.
	bool has_survivors; // Some processes outlived the command, and were let go.

	TK_ARRAY(struct tk_recorded_process *) processes; // Those that are alive, oldest first.
	struct tk_map process_at; // From a pid to where it was last found in `processes`.
	struct tk_family_time family;
	uint64_t samples;
	uint64_t last_block_id;                 // See struct tk_stream_sample.
	struct tk_kernel_stacks *kernel_stacks; // NULL until there is one.
	uint64_t event_bytes; // Of the markers and other records read from agents' event rings.
	struct tk_stall stall;
	struct tk_wait_pairs *pairs;
	struct tk_hooked_functions *hooked; // See record/model/timed_waits.c. May be NULL.
	struct tk_map warned;               // See tk_warn_of_process().

	// The rest belongs to the sources, and the model does not read it.
	struct tk_symbolizer *symbolizer;
	struct tk_remote_stacks *remote_stacks;
	struct tk_offcpu *offcpu;
	struct tk_wait_sources *waits;
	struct tk_perf_sampler *perf;
	struct tk_task_records *task_records; // NULL unless they are being read.
	struct tk_ptrace_sampler *ptrace;     // NULL unless the user has asked for it.
	struct tk_proc_scan *scan;
	TK_ARRAY(struct tk_generated *) generated; // See record/names/generated.h.
	struct tk_map static_allocators;           // See record/sources/agent/static_allocator.h.
	bool has_unread_messages;    // The recorder has no descriptor to receive them with.
	struct tk_map ended_unheard; // From the pid of each process ended meanwhile to when, in ms.
	uint64_t oom_kills; // Those that are accounted for. See record/sources/proc/exit_status.h.
};

// See record/model/counters.h.
struct tk_recorded_counter {
	uint32_t row;
	bool is_polled;
	struct tk_counter_point last;
};

struct tk_recorded_process {
	uint32_t row;    // In the profile.
	pid_t pid;       // As the recorder numbers it.
	pid_t own_pid;   // As its agent does, which may be in another pid namespace.
	bool is_command; // The recorder started it.
	bool is_older;   // It began before the recording.
	bool attached;   // The user named it by its id.
	bool gone;       // It has exited, and will be ended once its last records are read.
	int64_t exit_ns; // When its last thread exited; TK_NO_TIME unless a source has said.

	enum tk_method method;
	// Why it has no agent, as a clause such as "it is statically linked". NULL if that is not
	// known, or the user chose so.
	const char *reason;
	bool inherits_method;       // Its parent had no agent, so it will get none either.
	bool stale_command;         // It has called exec, and its arguments are still to be read.
	bool has_unsampled_threads; // Some may have neither an agent's slot nor perf events.

	TK_ARRAY(struct tk_recorded_thread *) threads; // Those that are alive.
	struct tk_map thread_at; // From a tid to its place in `threads`. It may be out of date.
	struct {
		int64_t clock_ns; // The latest reading of its CPU clock.
		// What that clock read when the recording of it began, and what its threads used
		// that have ended since.
		int64_t origin_ns;
		int64_t ended_ns;
		struct tk_missed_time missed;
	} cpu;
	TK_ARRAY(struct tk_recorded_counter) counters;
	struct tk_map counter_at; // From a counter's id to its place in `counters`.
	tk_block_tables blocks;
	uint32_t suspended_row;          // A hint: see record/model/suspended.c.
	TK_ARRAY(uint64_t) held_streams; // Its pipes and sockets, by tk_stream_id().
	// Of the threads that have ended, the one that will stand for its exit.
	struct tk_last_thread {
		bool is_known;
		uint32_t row;
		tk_stack_id entry;
	} last_thread;

	// The rest belongs to the sources.
	// See record/sources/offcpu/suspended_tasks.h.
	struct {
		const struct tk_runtime_kind *kind; // NULL if it has no runtime with tasks.
		int64_t sampled_ns;
		int64_t due_ns;
	} tasks;
	bool warned_of_runtime; // See record/names/runtimes.h.
	int pid_fd;             // -1 if it has none.
	int64_t alive_ns;       // When it was last seen alive.
	int wait_status;        // -1 until it is known.
	// The CPU time of the children that it had reaped when the recording of it began; -1 if
	// that count may go on to include children that are not recorded.
	int64_t children_origin_ns;
	int64_t children_ns;         // What it has reaped since.
	int64_t children_read_at_ns; // What its own CPU clock read then.
	uint64_t siblings_faults;    // See record/sources/proc/unwaited.c.
	size_t rounds;               // Since it began, or since its agent announced itself.
	uint64_t image_id;
	int64_t image_start_ns;
	struct tk_image *image;               // NULL if its program has no agent.
	struct tk_shared *shared;             // The image's.
	struct tk_pending_exec *pending_exec; // See record/samplers.c.
	bool told_of_method;
	struct tk_generated *generated;
	struct tk_polled_counters *polled_counters;
	struct tk_polled_process *polled;
	struct tk_futex_memory *futexes;
	int64_t sockets_due_ns;       // See tk_sockets_prepare().
	struct tk_perf_process *perf; // NULL unless some of its threads have perf events.
	struct {
		bool saw_fork;
		int64_t exit_ns;      // Of its latest thread to exit, or 0.
		int64_t main_exit_ns; // The same for its main thread.
		int64_t exec_ns;      // Of an exec that its agent has not announced, or 0.
	} task_records;
	tk_id_list listed_tids; // See record/sources/proc/scan.c.
	// The threads that its agent has ended, which /proc may still show for a while.
	struct tk_map ended_tids;
};

struct tk_recorded_thread {
	uint32_t row;
	struct tk_recorded_process *process;
	pid_t tid; // As the recorder numbers it; 0 if that is not known.
	pid_t own_tid;
	int64_t start_ns;
	tk_string_id first_name;
	bool has_given_name; // From the program, which the kernel's short name must not replace.
	tk_stack_id entry;   // Where its own code starts; may be none.
	bool has_agent;      // At some time, an agent has logged its waits.
	struct tk_cpu_time cpu;
	struct tk_offcpu_thread *offcpu;

	// The rest belongs to the sources.
	struct tk_slot *slot; // In its image's shared memory; NULL if the agent does not know it.
	struct tk_polled_thread *polled;
	// The last reading of how often it has slept. See tk_offcpu_stayed_awake().
	struct {
		int64_t read_ns;
		uint64_t count;
		bool unchanged;
	} sleeps;
	struct {
		// The perf events that sample it, or 0. A thread born while its creator was being
		// attached to may have two sets. Only the later one counts.
		uint64_t source;
		bool refused;       // It could not be given any.
		int64_t checked_ns; // When its context switches were last compared with its clock.
	} perf;
};

TK_INLINE struct tk_thread *tk_thread_row(const struct tk_recording *recording,
					  const struct tk_recorded_thread *thread)
{
	return &recording->profile->threads.items[thread->row];
}

TK_INLINE struct tk_process *tk_process_row(const struct tk_recording *recording,
					    const struct tk_recorded_process *process)
{
	return &recording->profile->processes.items[process->row];
}

TK_INLINE const char *tk_process_name(const struct tk_recording *recording,
				      const struct tk_recorded_process *process)
{
	return tk_string(recording->profile, tk_process_row(recording, process)->name);
}

TK_INLINE int64_t tk_process_start_ns(const struct tk_recording *recording,
				      const struct tk_recorded_process *process)
{
	return tk_process_row(recording, process)->start_ns;
}

// 0 if it is not known.
TK_INLINE pid_t tk_process_parent_pid(const struct tk_recording *recording,
				      const struct tk_recorded_process *process)
{
	return (pid_t)tk_process_row(recording, process)->parent_pid;
}

// True only while tk_process_end() calls the sources' hooks.
TK_INLINE bool tk_process_is_ending(const struct tk_recording *recording,
				    const struct tk_recorded_process *process)
{
	return tk_process_row(recording, process)->end_ns != TK_NO_TIME;
}

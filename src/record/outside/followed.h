// The processes and threads that are followed from outside. For this folder alone.
#pragma once

#include "process/address_space.h"
#include "process/tasks.h"
#include "record/outside/perf_events.h"
#include "record/outside/tracer.h"
#include "record/recording.h"
#include "stacks/frame_converter.h"
#include "stacks/kernel_frames.h"

enum tk_method {
	TK_METHOD_AWAITS_EXEC, // It has an agent yet, and keeps it if exec fails.
	TK_METHOD_TOTALS,
	TK_METHOD_PERF,
	TK_METHOD_PTRACE,
};

struct tk_followed_process {
	enum tk_method method;
	const char *reason;          // Why it has no agent; may be NULL.
	struct tk_message *expected; // While it awaits exec.
	uint64_t early_source;       // Opened meanwhile, or 0.
	bool saw_exec;               // That source has told of the exec.
	struct tk_address_space *code;
	struct tk_map thread_at; // From a tid to where it was last found in `threads`.
	bool stale_command;
	bool told_of_java;
	int64_t exit_ns;

	tk_id_list listed; // Its threads, by the census.
	// Its CPU clock, when last read, and the part of that which needs no explaining: what it
	// had before, and what threads were seen to use that have ended.
	int64_t clock_ns;
	int64_t explained_ns;
};

// A process of the machine's.
struct tk_neighbour {
	pid_t pid;
	pid_t parent; // 0 once it is known not to need following.
};

struct tk_outside {
	bool uses_ptrace;
	uint32_t stack_bytes;
	struct tk_map process_at; // As `thread_at`.

	struct tk_perf_events *events;
	int perf_failure; // Why there are none, once that has been tried.
	struct tk_kernel_frames *kernel;
	int64_t swept_ns;
	bool lost_records;
	int64_t seen_cpu_ns; // What context switches showed, and how much of that had samples.
	int64_t sampled_cpu_ns;

	struct tk_tracer *tracer;
	struct tk_frame_converter traced_frames;

	TK_ARRAY(struct tk_neighbour) neighbours; // By id.
	bool has_polled; // Some process had only the census to find its children.
	int64_t listed_ns;
	int64_t census_due_ns;
};

// Opens the perf rings on the first call. False if they cannot be had.
bool tk_followed_has_perf(struct tk_recording *recording);
// A sentence on why they cannot, and what to do. Free it.
char *tk_followed_perf_advice(const struct tk_recording *recording);

// Gives the process its `followed`, awaiting exec.
void tk_followed_prepare(struct tk_recorded_process *process, const char *reason);
// Begins to follow the threads that it has. With `adopted`, their time so far is left out.
void tk_followed_start(struct tk_recording *recording, struct tk_recorded_process *process,
		       bool adopted);
// The same for one whose expected exec has happened.
void tk_followed_take_over(struct tk_recording *recording, struct tk_recorded_process *process);

// A child, which is its parent's image and has its method, but no threads yet.
struct tk_recorded_process *tk_followed_add_child(struct tk_recording *recording,
						  const struct tk_recorded_process *parent,
						  pid_t pid, int64_t time_ns);

struct tk_recorded_thread *tk_followed_thread(struct tk_recorded_process *process, pid_t tid);
// Begins a thread that /proc shows. NULL if it is ending.
struct tk_recorded_thread *tk_followed_add_thread(struct tk_recording *recording,
						  struct tk_recorded_process *process, pid_t tid,
						  bool adopted);
// Gives it perf events of its own, if its process is sampled by them.
void tk_followed_open_events(struct tk_recording *recording, struct tk_recorded_thread *thread);
void tk_followed_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    int64_t time_ns);

// Reads its CPU clock into `clock_ns`, and returns how much of that no thread is known to have
// used.
int64_t tk_followed_read_clock(struct tk_recorded_process *process);

// Takes the thread's entry function from a whole stack, if that shows it.
void tk_followed_note_entry(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    tk_stack_id stack);
void tk_followed_warn_32_bit(struct tk_recording *recording,
			     const struct tk_recorded_process *process);

TK_INLINE const char *tk_followed_name(const struct tk_recording *recording,
				       const struct tk_recorded_process *process)
{
	return tk_string(recording->profile, tk_process_row(recording, process)->name);
}

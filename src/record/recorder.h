// Records a family of processes into one file. It starts none itself.
#pragma once

#include "record/output/flight.h"
#include "record/sources/perf/event_names.h"
#include "wire/message.h"

enum tk_sampler {
	TK_SAMPLER_AUTO,
	TK_SAMPLER_INSIDE,
	TK_SAMPLER_TICK,
	TK_SAMPLER_OUTSIDE,
	TK_SAMPLER_PTRACE, // For the processes that have no agent.
};

struct tk_recorder;
struct tk_delivery;
typedef void tk_request_function(struct tk_recorder *recorder, struct tk_delivery *delivery,
				 int *stop_socket);

struct tk_record_options {
	const char *output;  // NULL to record to memory.
	const char *command; // For the file's description.
	int64_t rate_hz;
	int64_t jank_ns;     // 0 for the default.
	const char *threads; // A FILTER; NULL for all.
	enum tk_sampler sampler;
	bool attaches;        // No process will have an agent.
	int64_t stack_bytes;  // What the outside sampler copies; 0 for the usual.
	bool leaves_runtimes; // As in struct tk_settings.
	bool leaves_waits;    // The same.
	bool records_memory;
	int64_t memory_interval; // As in struct tk_settings.
	struct tk_chosen_events events;
	bool no_kernel_stacks;
	struct tk_flight_options flight;
	// See record/requests.h. With NULL, what a program asks through libtokay is refused.
	tk_request_function *on_request;
	int *stop_socket;
};

enum {
	// The rings are drained this often.
	TK_RECORDER_STEP_MS = 10,
};

// Fails, leaving nothing behind, if the file cannot be written or the sampler cannot be had.
TK_MUST_USE struct tokay_error *tk_recorder_create(const struct tk_record_options *options,
						   struct tk_recorder **out);
void tk_recorder_destroy(struct tk_recorder *recorder);
TK_DEFINE_AUTO(recorder, struct tk_recorder)

// Its `settings` are what an agent needs to find it.
const struct tk_recording *tk_recorder_recording(const struct tk_recorder *recorder);

// Records a process that is running already. Call it before tk_recorder_begin().
TK_MUST_USE struct tokay_error *tk_recorder_attach(struct tk_recorder *recorder, pid_t pid);

// Records a command that the caller has forked, and holds before its exec. `program` describes it
// as a TK_MESSAGE_UNSAMPLED would. The caller may become the parent of its orphans, and must reap
// those.
void tk_recorder_follow(struct tk_recorder *recorder, const struct tk_message *program,
			bool expects_agent);
// Call it before reaping the command or an orphan, with the CPU time that wait4 reports.
void tk_recorder_note_exit(struct tk_recorder *recorder, pid_t pid, int64_t cpu_ns);

// A program without the agent is sampled only once its message is read. When this descriptor is
// readable, step at once, or receive.
int tk_recorder_message_fd(const struct tk_recorder *recorder);
void tk_recorder_receive(struct tk_recorder *recorder);

// There is something to record: only now does the file replace an earlier one.
void tk_recorder_begin(struct tk_recorder *recorder);

// How long to wait before the next step.
int tk_recorder_pause_ms(const struct tk_recorder *recorder);

// Takes in what has happened since the last step. After an error, the recording has stopped, the
// processes run on, and what was written opens.
TK_MUST_USE struct tokay_error *tk_recorder_step(struct tk_recorder *recorder);
// Reads the sources now, without waiting for the next step to be due.
void tk_recorder_catch_up(struct tk_recorder *recorder);

// These three may be called at any time, even from inside a step.
void tk_recorder_pause(struct tk_recorder *recorder, bool paused);
// Copies what is kept to `path`, as a complete recording, and goes on. A later step calls `saved`.
void tk_recorder_save(struct tk_recorder *recorder, const char *path, tk_saved_function *saved,
		      void *context);
// The same, to a numbered file beside the output, which there must be.
void tk_recorder_snapshot(struct tk_recorder *recorder);

// Lets go of the processes, naming those that live on if `names_survivors`, and completes the file.
TK_MUST_USE struct tokay_error *tk_recorder_finish(struct tk_recorder *recorder,
						   bool names_survivors);

// Writes the completed file again if a program that ran on has deleted or changed it since.
TK_MUST_USE struct tokay_error *tk_recorder_restore(struct tk_recorder *recorder);

// Where the recording is, or NULL if it went to memory, a device or a pipe.
const char *tk_recorder_path(const struct tk_recorder *recorder);
// Its name for messages, or NULL. It is not the one asked for if another recording has that.
const char *tk_recorder_shown_path(const struct tk_recorder *recorder);

// A descriptor that reads the recording, wherever it is, or -1.
int tk_recorder_reopen(const struct tk_recorder *recorder);

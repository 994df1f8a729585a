// The recorder's round: receive, drain, name, write.
#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/log.h"
#include "process/clock.h"
#include "process/cpu.h"
#include "process/seccomp.h"
#include "process/tasks.h"
#include "profile/kernel_time.h"
#include "record/model/events.h"
#include "record/model/reconcile.h"
#include "record/names/remote_stacks.h"
#include "record/names/runtimes.h"
#include "record/output/thread_choice.h"
#include "record/processes.h"
#include "record/runtimes/loader.h"
#include "record/samplers.h"
#include "record/sources/offcpu/offcpu.h"
#include "record/sources/offcpu/suspended_tasks.h"
#include "record/sources/perf/drain.h"
#include "record/sources/perf/event_sampler.h"
#include "record/sources/perf/kernel_sampler.h"
#include "record/sources/perf/sampler.h"
#include "record/sources/perf/task_records.h"
#include "record/sources/proc/children_time.h"
#include "record/sources/proc/exit_status.h"
#include "record/sources/proc/scan.h"
#include "record/sources/ptrace/sampler.h"
#include "record/sources/waits/targets.h"
#include "record/system/limits.h"
#include "record/system/recording_clock.h"
#include "stacks/symbolizer.h"
#include "wire/shared.h"

#define DEFAULT_JANK_NS (50 * TK_MS)
#define WRITE_PERIOD_NS (500 * TK_MS)
// Waking the symbolizer's thread costs more than a few names do.
#define NAMING_PERIOD_NS (100 * TK_MS)
// How long the time between two readings of a thread is left open to correction.
#define OFFCPU_HELD_NS (200 * TK_MS)
// Far below any tick, so that every tick that finds a thread running fires, and reads its CPU clock
// to this precision.
#define FINE_TICK_PERIOD_NS (50 * TK_US)
#define ATTACHED_TOTALS_PERIOD_NS (100 * TK_MS)
#define SLOW_DOWN_AFTER_NS (200 * TK_MS)
#define SLOW_STEP_NS (30 * TK_MS)

enum {
	MANY_THREADS = 256,
	// After a round that reads this much from event rings, the next comes at once.
	FLOOD_BYTES = TK_EVENT_RING_BYTES / 8,
	// Rings fill while the file is written, so no more than this is saved up for one write.
	WRITE_BATCH_BYTES = TK_EVENT_RING_BYTES / 2,
};

struct tk_recorder {
	struct tk_recording recording;
	struct tk_listener *listener; // NULL once the recording has stopped.
	struct tk_segmented_file *output;
	struct tk_flight *flight;
	tk_request_function *on_request;
	int *stop_socket;
	int64_t written_ns;
	int64_t drained_ns;
	int64_t named_ns;
	int64_t sampled_ns; // When a drain last found samples.
	uint64_t written_event_bytes;
	int64_t step_ns; // From one round to the next.
	// See read_kernel_totals().
	struct {
		int64_t newly_reaped_ns;
		int64_t on_cpu_ns;
		int64_t read_ns;
		bool wanted;
		bool were_read;
		bool cover_pause; // Part of the time since they were last applied was paused.
	} totals;
	bool may_load_agent; // Into a process that it attaches to.
	bool wants_kernel_stacks;
	struct tk_kernel_sampler *kernel_sampler; // These two may be NULL.
	struct tk_event_sampler *event_sampler;
};

static void warn_of_tick(struct tk_profile *profile, enum tk_perf_access access)
{
	tk_profile_warn(profile,
			"sampled at the kernel's tick (%" PRId64
			" Hz)%s%s; work that keeps in step "
			"with the clock may get too large or too small a share",
			TK_SECOND / tk_kernel_tick_ns(), access ? ", because " : "",
			access ? tk_perf_access_reason(access) : "");
}

static struct tokay_error *choose_timers(const struct tk_record_options *options,
					 struct tk_recording *recording)
{
	struct tk_profile *profile = recording->profile;
	int64_t interval_ns = profile->interval_ns, tick_ns = tk_kernel_tick_ns();
	recording->tick_ns = TK_MAX(tick_ns, interval_ns);
	recording->settings.tick_period_ns =
		(uint64_t)(interval_ns > tick_ns ? interval_ns : FINE_TICK_PERIOD_NS);

	enum tk_perf_access access =
		options->sampler == TK_SAMPLER_TICK ? TK_PERF_ALLOWED : tk_perf_access();
	if (access != TK_PERF_ALLOWED && options->sampler == TK_SAMPLER_INSIDE)
		return tk_error("the inside sampler needs perf events, but %s; see `tokay doctor`",
				tk_perf_access_reason(access));
	if (access == TK_PERF_ALLOWED && options->sampler != TK_SAMPLER_TICK) {
		// A little over the interval, so that samples sweep through the phases of a loop
		// that keeps in step with the clock. Under it, the time that a thread loses at each
		// turn on a shared CPU can cancel the sweep.
		recording->settings.perf_period_ns =
			(uint64_t)(interval_ns * 1028 / 1000 / TK_US * TK_US);
		return NULL;
	}
	if (!options->attaches && options->sampler != TK_SAMPLER_OUTSIDE)
		warn_of_tick(profile, access);
	return NULL;
}

static void describe(struct tk_profile *profile, const struct tk_record_options *options)
{
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof host - 1);
	profile->format = tk_intern(profile, "tokay");
	profile->command = tk_intern(profile, options->command);
	profile->host = tk_intern(profile, host);
	// The viewer shows sources only to this user, and containers often leave $USER unset.
	// getpwuid first tries a socket.
	bool may_ask = !tk_call_set_has(tk_seccomp_forbidden_calls(), SYS_socket);
	const struct passwd *entry = may_ask ? getpwuid(geteuid()) : NULL;
	TK_AUTO(free) char *number = tk_format("%u", geteuid());
	profile->user = tk_intern(profile, entry ? entry->pw_name : number);
}

struct tokay_error *tk_recorder_create(const struct tk_record_options *options,
				       struct tk_recorder **out)
{
	TK_TRY(tk_check_proc());
	TK_AUTO(recorder) struct tk_recorder *recorder = TK_NEW(struct tk_recorder, 1);
	struct tk_recording *recording = &recorder->recording;
	recorder->on_request = options->on_request;
	recorder->stop_socket = options->stop_socket;
	recorder->step_ns = TK_RECORDER_STEP_MS * TK_MS;
	recorder->may_load_agent = options->sampler == TK_SAMPLER_AUTO;
	tk_model_begin(recording, &tk_source_hooks, TK_SECOND / options->rate_hz,
		       options->jank_ns ? options->jank_ns : DEFAULT_JANK_NS);
	recording->settings.forbidden_calls = *tk_seccomp_forbidden_calls();
	recording->symbolizer = tk_symbolizer_create(NULL);
	tk_offcpu_create(recording);
	tk_wait_sources_create(recording);
	if (options->threads)
		TK_TRY(tk_thread_filter_create(options->threads, &recording->thread_filter));
	if (options->sampler == TK_SAMPLER_PTRACE && !tk_cpu_can_undo_stops())
		return tk_error("there is no ptrace sampler on this processor, where it could not "
				"undo the EINTR that it causes");
	recording->remote_stacks = TK_NEW(struct tk_remote_stacks, 1);
	tk_perf_sampler_create(recording, (uint32_t)options->stack_bytes);
	if (options->sampler == TK_SAMPLER_PTRACE)
		tk_ptrace_sampler_create(recording);
	tk_proc_scan_create(recording);
	describe(recording->profile, options);
	TK_TRY(tk_segmented_file_create(options->output, &recorder->output));
	TK_TRY(tk_flight_create(&options->flight, recording, recorder->output, &recorder->flight));
	recording->oom_kills = tk_count_oom_kills();
	TK_TRY(choose_timers(options, recording));
	if (options->sampler == TK_SAMPLER_OUTSIDE)
		TK_TRY(tk_samplers_check_perf(recording));
	TK_TRY(tk_event_sampler_create(recording, &options->events, &recorder->event_sampler));
	recorder->wants_kernel_stacks =
		!options->no_kernel_stacks && options->sampler != TK_SAMPLER_TICK;
	TK_TRY(tk_listener_create(&recording->settings, &recorder->listener));
	recording->settings.leaves_runtimes = options->leaves_runtimes;
	recording->settings.leaves_waits = options->leaves_waits;
	recording->settings.records_memory = options->records_memory;
	recording->settings.memory_interval = (uint64_t)options->memory_interval;
	recording->settings.recorder_pid = (uint64_t)getpid();
	struct stat pids;
	recording->settings.pid_namespace = stat("/proc/self/ns/pid", &pids) ? 0 : pids.st_ino;

	recording->origin_ns = tk_monotonic_ns();
	recording->profile->start_unix_ns = tk_clock_at_ns(CLOCK_REALTIME, recording->origin_ns);
	recording->origin_boot_ns = tk_clock_at_ns(CLOCK_BOOTTIME, recording->origin_ns);
	recorder->totals.cover_pause = recording->paused;
	TK_TRY(tk_flight_write(recorder->flight));
	*out = TK_TAKE(recorder);
	return NULL;
}

static void stop(struct tk_recorder *recorder)
{
	tk_listener_destroy(TK_TAKE(recorder->listener));
	tk_kernel_sampler_destroy(TK_TAKE(recorder->kernel_sampler));
	tk_event_sampler_destroy(TK_TAKE(recorder->event_sampler));
	tk_processes_release(&recorder->recording);
	tk_task_records_close(&recorder->recording);
	tk_perf_sampler_destroy(&recorder->recording);
	tk_ptrace_sampler_destroy(&recorder->recording);
	tk_proc_scan_destroy(&recorder->recording);
}

void tk_recorder_destroy(struct tk_recorder *recorder)
{
	if (!recorder)
		return;
	stop(recorder);
	tk_flight_destroy(recorder->flight);
	tk_segmented_file_destroy(recorder->output);
	tk_thread_filter_destroy(recorder->recording.thread_filter);
	tk_offcpu_destroy(&recorder->recording);
	tk_wait_sources_destroy(&recorder->recording);
	if (recorder->recording.remote_stacks)
		tk_remote_stacks_release(recorder->recording.remote_stacks);
	free(recorder->recording.remote_stacks);
	tk_map_release(&recorder->recording.static_allocators);
	tk_map_release(&recorder->recording.ended_unheard);
	tk_symbolizer_destroy(recorder->recording.symbolizer);
	tk_model_release(&recorder->recording);
	free(recorder);
}

const struct tk_recording *tk_recorder_recording(const struct tk_recorder *recorder)
{
	return &recorder->recording;
}

const char *tk_recorder_shown_path(const struct tk_recorder *recorder)
{
	return tk_segmented_file_shown_path(recorder->output);
}

const char *tk_recorder_path(const struct tk_recorder *recorder)
{
	return tk_segmented_file_is_file(recorder->output)
		       ? tk_segmented_file_path(recorder->output)
		       : NULL;
}

struct tokay_error *tk_recorder_restore(struct tk_recorder *recorder)
{
	return tk_segmented_file_restore(recorder->output);
}

int tk_recorder_reopen(const struct tk_recorder *recorder)
{
	return tk_segmented_file_reopen(recorder->output);
}

// Sources that know more about a task are read first, so that the others find it known. Each one's
// header has the details.
static void read_sources(struct tk_recorder *recorder)
{
	struct tk_recording *recording = &recorder->recording;
	tk_event_sampler_gather(recorder->event_sampler);
	bool scans = tk_proc_scan_list(recording);
	tk_task_records_gather(recording);
	tk_perf_gather(recording);
	tk_kernel_sampler_drain(recorder->kernel_sampler, recording);
	tk_processes_read_rings(recording);
	tk_perf_drain(recording, tk_samplers_note_exec);
	bool had_task_records = recording->task_records;
	tk_task_records_apply(recording);
	// The kernel sampler's events cost each new thread as much as those that were just closed.
	if (had_task_records && !recording->task_records && recorder->kernel_sampler) {
		tk_kernel_sampler_destroy(TK_TAKE(recorder->kernel_sampler));
		tk_profile_warn(recording->profile,
				"the kernel's stacks are not recorded after %" PRId64
				" ms: they would slow the program down, as it starts many threads",
				recording->now_ns / TK_MS);
	}
	if (scans)
		tk_proc_scan_apply(recording);
	tk_ptrace_drain(recording);
	tk_event_sampler_drain(recorder->event_sampler);
}

// Every thread must just have been polled, and the sources read.
static void reconcile_processes(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++)
		if (!recording->processes.items[i]->gone)
			tk_reconcile_process(recording, recording->processes.items[i],
					     recording->now_ns);
}

void tk_recorder_pause(struct tk_recorder *recorder, bool paused)
{
	struct tk_recording *recording = &recorder->recording;
	// All the CPU time so far must be read now, or some would be counted on the wrong side of
	// the pause's start or end.
	if (recorder->listener && paused != recording->paused) {
		tk_offcpu_poll(recording, true);
		tk_recording_read_clock(recording);
		read_sources(recorder);
		reconcile_processes(recording);
		recorder->totals.wanted = true;
		tk_perf_sampler_pause(recording, paused);
		tk_event_sampler_enable(recorder->event_sampler);
	}
	tk_flight_pause(recorder->flight, paused);
}

void tk_recorder_save(struct tk_recorder *recorder, const char *path, tk_saved_function *saved,
		      void *context)
{
	tk_flight_save(recorder->flight, path, saved, context);
}

void tk_recorder_snapshot(struct tk_recorder *recorder)
{
	tk_flight_snapshot(recorder->flight);
}

void tk_recorder_begin(struct tk_recorder *recorder)
{
	TK_AUTO(error) struct tokay_error *error = tk_segmented_file_publish(recorder->output);
	if (error)
		tk_log(TK_LOG_WARNING, "%s", error->message);
	tk_raise_descriptor_limit();
}

void tk_recorder_follow(struct tk_recorder *recorder, const struct tk_message *program,
			bool expects_agent)
{
	tk_raise_descriptor_limit();
	recorder->recording.runs_command = true;
	tk_recording_read_clock(&recorder->recording);
	tk_samplers_follow_command(&recorder->recording, program, expects_agent);
	tk_event_sampler_follow(recorder->event_sampler, program->pid);
	if (!expects_agent)
		return;
	// These tell reports that kernel time was told apart, even if there turns out to be none.
	tk_kernel_frame_named(recorder->recording.profile, TK_SYSCALL_NAME);
	tk_kernel_frame_named(recorder->recording.profile, TK_FAULT_NAME);
	if (recorder->wants_kernel_stacks)
		recorder->kernel_sampler =
			tk_kernel_sampler_create(&recorder->recording, program->pid);
}

void tk_recorder_note_exit(struct tk_recorder *recorder, pid_t pid, int64_t cpu_ns)
{
	recorder->totals.newly_reaped_ns += cpu_ns;
	struct tk_recorded_process *process = tk_process_find(&recorder->recording, pid);
	tk_recording_read_clock(&recorder->recording);
	if (!process)
		return;
	process->gone = true;
	tk_process_read_remains(&recorder->recording, process);
}

// Returns whether the process's runtime has loaded it.
static bool load_agent(struct tk_recorder *recorder, pid_t pid)
{
	struct tk_recording *recording = &recorder->recording;
	const struct tk_agent_loader *loader;
	TK_AUTO(error)
	struct tokay_error *error = tk_load_agent(pid, &recording->settings, &loader);
	if (!loader)
		return false;
	tk_recorder_receive(recorder);
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->pid != pid)
			continue;
		process->attached = true;
		if (!recording->profile->command.i)
			recording->profile->command = tk_process_row(recording, process)->command;
		if (!recording->settings.perf_period_ns)
			warn_of_tick(recording->profile, tk_perf_access());
		return true;
	}
	tk_profile_warn(recording->profile,
			"%s in process %d is sampled from outside, without %s: %s",
			loader->kind->name, pid, loader->gains,
			error ? error->message : "its agent was not heard from");
	return false;
}

struct tokay_error *tk_recorder_attach(struct tk_recorder *recorder, pid_t pid)
{
	tk_raise_descriptor_limit();
	if (!recorder->may_load_agent || !load_agent(recorder, tk_process_of(pid)))
		TK_TRY(tk_samplers_attach(&recorder->recording, pid));
	return tk_event_sampler_attach(recorder->event_sampler, tk_process_of(pid));
}

int tk_recorder_message_fd(const struct tk_recorder *recorder)
{
	return recorder->listener ? tk_listener_fd(recorder->listener) : -1;
}

void tk_recorder_receive(struct tk_recorder *recorder)
{
	for (struct tk_delivery *delivery; (delivery = tk_listener_next(recorder->listener));) {
		if (delivery->message.kind != TK_MESSAGE_REQUEST)
			tk_samplers_receive(&recorder->recording, delivery);
		else if (recorder->on_request)
			recorder->on_request(recorder, delivery, recorder->stop_socket);
	}
	recorder->recording.has_unread_messages = tk_listener_is_starved(recorder->listener);
	if (!recorder->recording.has_unread_messages)
		tk_map_release(&recorder->recording.ended_unheard);
}

// A round costs more the more threads there are, so while many all sleep, rounds are fewer.
static bool many_threads_sleep(const struct tk_recorder *recorder)
{
	const struct tk_recording *recording = &recorder->recording;
	for (size_t i = 0; i < recording->processes.count; i++)
		if (!recording->processes.items[i]->image)
			return false;
	return tk_recording_thread_count(recording) >= MANY_THREADS &&
	       recording->now_ns - recorder->sampled_ns > SLOW_DOWN_AFTER_NS;
}

// The kernel's totals include every process that has exited by now. One of those may be heard of
// only in this round, and ended in the next, so that is when the totals are applied.
static void read_kernel_totals(struct tk_recorder *recorder)
{
	struct tk_recording *recording = &recorder->recording;
	recording->family.reaped_ns += recorder->totals.newly_reaped_ns;
	recorder->totals.newly_reaped_ns = 0;
	tk_read_children_time(recording);
	recorder->totals.on_cpu_ns = tk_task_records_ended_cpu_ns(recording);
}

static void apply_kernel_totals(struct tk_recorder *recorder)
{
	struct tk_recording *recording = &recorder->recording;
	struct tk_kernel_totals totals = {tk_sum_children_time(recording),
					  recorder->totals.on_cpu_ns};
	tk_reconcile_family(recording, totals, recorder->totals.cover_pause);
	recorder->totals.cover_pause = recording->paused;
}

// A `thorough` round also reads what changes seldom. The `last` ones miss nothing to save time.
static void run_round(struct tk_recorder *recorder, bool thorough, bool last)
{
	struct tk_recording *recording = &recorder->recording;
	bool applies_totals = recorder->totals.were_read;
	// A process that is not the recorder's child takes its totals with it when it is reaped.
	recorder->totals.wanted |= thorough || (!recording->runs_command &&
						recording->now_ns - recorder->totals.read_ns >=
							ATTACHED_TOTALS_PERIOD_NS);
	recorder->totals.were_read = recorder->totals.wanted && !applies_totals;
	if (recorder->totals.were_read) {
		recorder->totals.wanted = false;
		recorder->totals.read_ns = recording->now_ns;
		read_kernel_totals(recorder);
	}
	tk_processes_find_exits(recording);
	if (thorough || last || tk_listener_has_news(recorder->listener))
		tk_recorder_receive(recorder);
	// Without segments, the end of each process is soon enough.
	bool reconciles = thorough && !last && tk_flight_has_segments(recorder->flight);
	tk_offcpu_poll(recording, last || reconciles);
	tk_sample_suspended_tasks(recording);
	if (thorough)
		tk_processes_poll_names(recording, last);
	tk_recording_read_clock(recording);
	recorder->drained_ns = recording->now_ns;
	uint64_t samples = recording->samples, event_bytes = recording->event_bytes;
	// A library's file is sent before any sample in it is taken.
	if (tk_listener_has_news(recorder->listener))
		tk_recorder_receive(recorder);
	read_sources(recorder);
	tk_samplers_review(recording);
	if (reconciles)
		reconcile_processes(recording);
	tk_processes_end_round(recording);
	// An unread message may yet bring a process whose time seems to be missing.
	if (applies_totals && (last || !recording->has_unread_messages))
		apply_kernel_totals(recorder);
	if (recording->samples != samples)
		recorder->sampled_ns = recording->now_ns;
	recorder->step_ns = recording->event_bytes - event_bytes >= FLOOD_BYTES ? 0
			    : many_threads_sleep(recorder)                      ? SLOW_STEP_NS
							   : TK_RECORDER_STEP_MS * TK_MS;
}

static int64_t until_drain_ns(const struct tk_recorder *recorder)
{
	return recorder->drained_ns + recorder->step_ns - recorder->recording.now_ns;
}

int tk_recorder_pause_ms(const struct tk_recorder *recorder)
{
	const struct tk_recording *recording = &recorder->recording;
	int64_t pause_ns =
		TK_MIN(until_drain_ns(recorder), tk_offcpu_due_ns(recording) - recording->now_ns);
	return (int)(TK_MAX(pause_ns, INT64_C(0)) / TK_MS) + 1;
}

struct tokay_error *tk_recorder_step(struct tk_recorder *recorder)
{
	struct tk_recording *recording = &recorder->recording;
	if (!recorder->listener)
		return NULL;
	tk_recording_read_clock(recording);
	if (tk_listener_has_news(recorder->listener))
		tk_recorder_receive(recorder);
	if (until_drain_ns(recorder) > TK_MS / 2) {
		tk_offcpu_poll(recording, false);
		return NULL;
	}
	bool writes = recording->now_ns - recorder->written_ns >= WRITE_PERIOD_NS;
	run_round(recorder, writes, false);
	if (writes)
		tk_offcpu_flush(recording, OFFCPU_HELD_NS);
	if (writes || recording->now_ns - recorder->named_ns >= NAMING_PERIOD_NS) {
		recorder->named_ns = recording->now_ns;
		tk_symbolizer_collect(recording->symbolizer, recording->profile, false);
	}

	if (writes) {
		recorder->written_ns = recording->now_ns;
		tk_warn_of_unread_languages(recording->profile);
	}
	writes |= recording->event_bytes - recorder->written_event_bytes >= WRITE_BATCH_BYTES;
	if (writes)
		recorder->written_event_bytes = recording->event_bytes;
	struct tokay_error *error = tk_flight_step(recorder->flight, writes);
	if (error)
		stop(recorder);
	return error;
}

void tk_recorder_catch_up(struct tk_recorder *recorder)
{
	if (recorder->listener)
		run_round(recorder, false, false);
}

static void name_survivors(struct tk_recording *recording)
{
	enum {
		MOST_NAMED = 5,
	};
	struct tk_profile *profile = recording->profile;
	size_t count = 0;
	TK_AUTO(buffer) struct tk_buffer names = {0};
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (process->gone || ++count > MOST_NAMED)
			continue;
		tk_buffer_printf(&names, "%s%s (pid %d)", count > 1 ? ", " : "",
				 tk_string(profile, tk_process_row(recording, process)->name),
				 process->pid);
	}
	recording->has_survivors = count;
	if (count > MOST_NAMED)
		tk_buffer_printf(&names, " and %zu more", count - MOST_NAMED);
	if (count)
		tk_profile_warn(profile,
				"%s %s on, no longer recorded; --wait-children stays for %s",
				tk_buffer_string(&names), count == 1 ? "lives" : "live",
				count == 1 ? "it" : "them");
}

struct tokay_error *tk_recorder_finish(struct tk_recorder *recorder, bool names_survivors)
{
	struct tk_recording *recording = &recorder->recording;
	if (!recorder->listener)
		return NULL;
	// The second round ends those that announced themselves and exited during the first.
	recorder->totals.were_read = false;
	if (!recording->task_records)
		tk_proc_scan_request(recording);
	run_round(recorder, true, true);
	run_round(recorder, false, true);
	tk_processes_find_exits(recording);
	if (names_survivors)
		name_survivors(recording);
	tk_event_sampler_finish(recorder->event_sampler);
	stop(recorder);
	tk_tell_unmatched_filter(recording);
	tk_warn_of_unread_languages(recording->profile);

	// The samples are safe before the wait for names, which may be long.
	struct tokay_error *error = tk_flight_write(recorder->flight);
	if (!error) {
		tk_symbolizer_collect(recording->symbolizer, recording->profile, true);
		error = tk_flight_finish(recorder->flight);
	}
	tk_log(TK_LOG_VERBOSE,
	       "sampling finished: %" PRIu64 " samples of %zu threads in %zu processes, %" PRIu64
	       " lost",
	       recording->samples, recording->profile->threads.count,
	       recording->profile->processes.count, recording->profile->quality.lost);
	return error;
}

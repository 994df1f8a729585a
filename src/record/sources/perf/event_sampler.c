// Opens the chosen perf events, follows each process's mappings, and walks the copied stacks.
#include "record/sources/perf/event_sampler.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "base/search.h"
#include "process/copied_stack.h"
#include "process/cpu.h"
#include "record/model/events.h"
#include "record/model/streams.h"
#include "record/model/tasks.h"
#include "record/names/remote_stacks.h"
#include "record/sources/perf/state.h"
#include "record/system/capabilities.h"
#include "record/system/recording_clock.h"

enum {
	// The outside sampler may need locked memory too.
	RING_BYTES = 2 << 20,
	LEAST_RING_BYTES = 256 << 10,
};

struct event {
	struct tk_chosen_event chosen;
	struct perf_event_attr attr;
	uint32_t stream;
	uint64_t samples;
};

// One event on one thread and CPU.
struct opened {
	uint64_t id;
	int fd;
	struct event *event;
};

struct mappings {
	pid_t pid;
	struct tk_address_space *space;
};

struct tk_event_sampler {
	struct tk_recording *recording;
	struct event events[TK_MOST_CHOSEN_EVENTS];
	size_t event_count;
	struct tk_perf_rings *rings;
	TK_ARRAY(struct opened) opened; // In order of id.
	TK_ARRAY(struct mappings) mappings;
	bool lost_records;
};

void tk_event_sampler_destroy(struct tk_event_sampler *sampler)
{
	if (!sampler)
		return;
	for (size_t i = 0; i < sampler->opened.count; i++)
		close(sampler->opened.items[i].fd);
	for (size_t i = 0; i < sampler->mappings.count; i++)
		tk_address_space_destroy(sampler->mappings.items[i].space);
	tk_perf_rings_destroy(sampler->rings);
	free(sampler->opened.items);
	free(sampler->mappings.items);
	free(sampler);
}

TK_DEFINE_AUTO(event_sampler, struct tk_event_sampler)

static struct tokay_error *refuse(const struct tk_chosen_event *event, int failure)
{
	if (event->type == PERF_TYPE_HARDWARE &&
	    (failure == ENOENT || failure == ENODEV || failure == EOPNOTSUPP))
		return tk_error(
			"--event %s: this machine has no hardware counter (PMU) that can sample "
			"it, as is usual in a virtual machine; page-faults needs none",
			event->name);
	return tk_error("--event %s needs perf events, but %s; see `tokay doctor`", event->name,
			tk_perf_access_reason(tk_perf_access_of_errno(failure)));
}

// The first event also reports tasks and mappings.
static struct tokay_error *add_event(struct tk_event_sampler *sampler,
				     struct tk_chosen_event chosen)
{
	struct perf_event_attr attr = tk_perf_inherited_attr(chosen.config);
	attr.type = chosen.type;
	attr.sample_period = chosen.period;
	attr.sample_type = TK_PERF_SAMPLE_TYPE;
	attr.sample_regs_user = tk_perf_regs_mask();
	attr.sample_stack_user = sampler->recording->perf->stack_bytes;
	attr.mmap = attr.mmap2 = attr.task = attr.comm = attr.comm_exec = !sampler->event_count;
	attr.exclude_kernel = attr.exclude_callchain_kernel = tk_perf_try_event(attr) != 0;
	int failure = tk_perf_try_event(attr);
	if (failure)
		return refuse(&chosen, failure);
	uint32_t stream = tk_recording_stream(sampler->recording, chosen.name, TK_STREAM_EVENT,
					      chosen.period);
	sampler->events[sampler->event_count++] = (struct event){chosen, attr, stream};
	return NULL;
}

struct tokay_error *tk_event_sampler_create(struct tk_recording *recording,
					    const struct tk_chosen_events *events,
					    struct tk_event_sampler **out)
{
	if (!events->count)
		return NULL;
	TK_AUTO(event_sampler)
	struct tk_event_sampler *sampler = TK_NEW(struct tk_event_sampler, 1);
	sampler->recording = recording;
	for (size_t i = 0; i < events->count; i++)
		TK_TRY(add_event(sampler, events->items[i]));
	if (!(sampler->rings = tk_perf_rings_create(RING_BYTES, LEAST_RING_BYTES)))
		return refuse(events->items, errno);
	*out = TK_TAKE(sampler);
	return NULL;
}

// Returns 0, or an errno.
static int open_on_thread(struct tk_event_sampler *sampler, pid_t tid, bool from_exec)
{
	size_t cpus;
	const struct tk_perf_ring *rings = tk_perf_rings_list(sampler->rings, &cpus);
	for (size_t i = 0; i < sampler->event_count * cpus; i++) {
		struct opened opened = {.event = &sampler->events[i / cpus]};
		struct perf_event_attr attr = opened.event->attr;
		attr.disabled = attr.enable_on_exec = from_exec;
		if ((opened.fd = tk_perf_open_on_ring(&attr, tid, &rings[i % cpus], &opened.id)) <
		    0)
			return errno;
		TK_PUSH(sampler->opened, opened);
	}
	return 0;
}

static struct mappings *find_mappings(struct tk_event_sampler *sampler, pid_t pid)
{
	for (size_t i = sampler->mappings.count; i--;)
		if (sampler->mappings.items[i].pid == pid)
			return &sampler->mappings.items[i];
	return NULL;
}

static struct tk_address_space *space_of(struct tk_event_sampler *sampler, pid_t pid)
{
	if (!find_mappings(sampler, pid))
		TK_PUSH(sampler->mappings,
			{pid, tk_address_space_create(tk_remote_stacks_binaries(sampler->recording),
						      pid)});
	return find_mappings(sampler, pid)->space;
}

void tk_event_sampler_follow(struct tk_event_sampler *sampler, pid_t pid)
{
	int failure = sampler ? open_on_thread(sampler, pid, true) : 0;
	if (failure)
		tk_profile_warn(sampler->recording->profile, "--event: some events are missing: %s",
				tk_perf_access_reason(tk_perf_access_of_errno(failure)));
}

struct tokay_error *tk_event_sampler_attach(struct tk_event_sampler *sampler, pid_t pid)
{
	const struct tk_recorded_process *process =
		sampler ? tk_process_find(sampler->recording, pid) : NULL;
	if (!process || find_mappings(sampler, pid))
		return NULL;
	// The threads were listed before any had the events, so none has inherited them.
	for (size_t i = 0; i < process->threads.count; i++) {
		pid_t tid = process->threads.items[i]->tid;
		int failure = tid ? open_on_thread(sampler, tid, false) : 0;
		if (failure && failure != ESRCH)
			return refuse(&sampler->events->chosen, failure);
	}
	tk_address_space_read(space_of(sampler, pid), pid);
	return NULL;
}

static struct event *event_of(const struct tk_event_sampler *sampler, uint64_t id)
{
	const struct opened *opened = sampler->opened.items;
	size_t at = TK_LOWER_BOUND(i, sampler->opened.count, opened[i].id < id);
	return at < sampler->opened.count && opened[at].id == id ? opened[at].event : NULL;
}

static void read_sample(struct tk_event_sampler *sampler, const struct tk_perf_record *record)
{
	struct tk_recording *recording = sampler->recording;
	struct tk_recorded_process *process = tk_process_find(recording, record->pid);
	struct event *event = event_of(sampler, record->event_id);
	struct tk_perf_sample sample;
	if (!process || !event || !tk_perf_sample_parse(record, &sample))
		return;
	event->samples++;
	int64_t time_ns = tk_recording_time(recording, record->time_ns);
	struct tk_remote_stacks *stacks = recording->remote_stacks;
	tk_copied_stack_walk(&sample, space_of(sampler, record->pid), record->tid, NULL,
			     &stacks->last);
	stacks->labels.count = 0;
	tk_remote_stacks_intern(stacks, recording, NULL, process, time_ns);
	for (size_t at = tk_cursor_left(&sample.kernel_chain) / 8; at--;)
		tk_stack_builder_push(&stacks->builder,
				      tk_perf_kernel_frame(recording, sample.kernel_chain, at));
	tk_model_apply(
		recording,
		&(struct tk_event){TK_EVENT_SAMPLE, time_ns, record->pid, record->tid,
				   .sample = {.stack = tk_stack_builder_top(&stacks->builder),
					      .stream = event->stream,
					      .size = event->chosen.period,
					      .weight = 1}});
}

static void read_fork(struct tk_event_sampler *sampler, const struct tk_perf_record *record)
{
	struct tk_perf_task task;
	if (!tk_perf_task_parse(record, &task) || task.pid == task.parent_pid)
		return;
	struct tk_address_space *copy = tk_address_space_fork(space_of(sampler, task.parent_pid));
	tk_address_space_destroy(space_of(sampler, task.pid));
	find_mappings(sampler, task.pid)->space = copy;
}

static void read_record(struct tk_event_sampler *sampler, const struct tk_perf_record *record)
{
	struct tk_recording *recording = sampler->recording;
	if (record->type == PERF_RECORD_SAMPLE) {
		read_sample(sampler, record);
	} else if (record->type == PERF_RECORD_MMAP2) {
		tk_address_space_add_record(space_of(sampler, record->pid), record);
	} else if (record->type == PERF_RECORD_FORK) {
		read_fork(sampler, record);
	} else if (tk_perf_record_is_exec(record)) {
		tk_address_space_clear(space_of(sampler, record->pid));
	} else if (record->type == PERF_RECORD_LOST) {
		// The kernel keeps one count for the ring.
		tk_recording_stream_lost(recording, sampler->events->stream,
					 tk_perf_lost_count(record));
		sampler->lost_records = true;
	} else if (record->type == PERF_RECORD_THROTTLE) {
		TK_REPORT_LOSS(recording, .throttles = 1);
	}
}

void tk_event_sampler_gather(struct tk_event_sampler *sampler)
{
	if (sampler)
		tk_perf_rings_gather(sampler->rings);
}

// Forgets the processes that have ended, and after a loss reads the others' mappings again.
static void review_mappings(struct tk_event_sampler *sampler)
{
	size_t kept = 0;
	for (size_t i = 0; i < sampler->mappings.count; i++) {
		struct mappings mappings = sampler->mappings.items[i];
		if (!tk_process_find(sampler->recording, mappings.pid) && kill(mappings.pid, 0)) {
			tk_address_space_destroy(mappings.space);
			continue;
		}
		if (sampler->lost_records)
			tk_address_space_read(mappings.space, mappings.pid);
		sampler->mappings.items[kept++] = mappings;
	}
	sampler->mappings.count = kept;
	sampler->lost_records = false;
}

void tk_event_sampler_drain(struct tk_event_sampler *sampler)
{
	if (!sampler)
		return;
	for (struct tk_perf_record record; tk_perf_rings_next(sampler->rings, &record);)
		read_record(sampler, &record);
	review_mappings(sampler);
}

void tk_event_sampler_enable(struct tk_event_sampler *sampler)
{
	for (size_t i = 0; sampler && i < sampler->opened.count; i++)
		ioctl(sampler->opened.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
}

static uint64_t count_of(const struct tk_event_sampler *sampler, const struct event *event)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < sampler->opened.count; i++) {
		uint64_t count;
		if (sampler->opened.items[i].event == event &&
		    read(sampler->opened.items[i].fd, &count, sizeof count) == sizeof count)
			sum += count;
	}
	return sum;
}

// Each thread counts afresh on each CPU, so many short threads leave many periods unfinished.
void tk_event_sampler_finish(struct tk_event_sampler *sampler)
{
	for (size_t i = 0; sampler && i < sampler->event_count; i++) {
		const struct event *event = &sampler->events[i];
		uint64_t count = count_of(sampler, event),
			 sampled = event->samples * event->chosen.period;
		if (count > sampled)
			tk_recording_add_unsampled_events(sampler->recording, event->stream,
							  count - sampled);
	}
}

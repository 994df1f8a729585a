// Reads the perf.data files of Linux's perf and Android's simpleperf into a profile.
#include <inttypes.h>
#include <sys/resource.h>
#include <time.h>

#include "base/hash.h"
#include "base/prefix.h"
#include "formats/importer.h"
#include "formats/perf/events.h"
#include "formats/perf_data/container.h"
#include "formats/perf_data/off_cpu.h"
#include "formats/perf_data/stacks.h"
#include "formats/timeline/origin.h"

enum {
	// Tracepoints are markers anyway, so they leave some of the values to other events.
	MAX_TRACEPOINT_VALUES = 10,
	// The symbolizer works on the addresses so far while the rest of the file is read.
	SAMPLES_PER_BATCH = 1 << 14,
	MISC_LOST_TO_FILTER = 1 << 15,
	// In sched_switch, any of these says that the thread sleeps. Higher bits mark preemption.
	SLEEPING_STATES = 0xff,
};

// A sample whose user frames are still to come.
struct deferred_sample {
	uint32_t thread_row;
	uint32_t next; // With the same cookie.
	size_t row;
};

struct reader {
	struct tk_perfdata_handler handler; // First, so that its callback can find the rest.
	struct tk_profile *profile;
	struct tk_perfdata_metadata metadata;
	struct tk_perfdata_stacks stacks;
	struct tk_perfdata_tasks tasks;
	struct tk_off_cpu off_cpu;
	struct tk_perf_events values;

	struct tk_map counter_rows;  // By event id.
	TK_ARRAY(uint64_t) counters; // The last reading of each.
	TK_ARRAY(struct deferred_sample) deferred;
	struct tk_map deferred_by_cookie;

	uint64_t samples;
	uint64_t samples_without_value;
	uint64_t lost_records;
	uint64_t lost_samples;
	int64_t last_ns;
};

static void tk_auto_reader(struct reader *reader)
{
	tk_off_cpu_release(&reader->off_cpu);
	tk_perfdata_tasks_release(&reader->tasks);
	tk_perfdata_stacks_release(&reader->stacks);
	tk_perfdata_metadata_release(&reader->metadata);
	free(reader->values.samples.items);
	tk_map_release(&reader->counter_rows);
	free(reader->counters.items);
	free(reader->deferred.items);
	tk_map_release(&reader->deferred_by_cookie);
}

static struct tk_perfdata_event *event_of(const struct tk_perf_record *record)
{
	return (struct tk_perfdata_event *)record->layout;
}

// A sample, once its thread and stack are known.
struct placed_sample {
	const struct tk_perf_record *record;
	struct tk_perf_sample fields;
	struct tk_perfdata_thread *thread;
	struct tk_sample point;
};

static void add_sample(struct reader *reader, const struct placed_sample *sample,
		       struct tk_perfdata_event *event, uint64_t period)
{
	struct tk_samples *samples =
		&tk_perfdata_thread_row(&reader->tasks, sample->thread)->samples;
	bool is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT;
	bool may_count =
		event->has_value || !is_tracepoint || reader->values.count < MAX_TRACEPOINT_VALUES;
	event->has_value =
		may_count && tk_perf_events_add(&reader->values,
						tk_perfdata_event_name(&reader->metadata, event),
						sample->thread->row, (double)period);
	if (!event->has_value) {
		reader->samples_without_value++;
		return;
	}
	size_t row = tk_samples_add(samples, sample->point);
	if (!sample->fields.cookie)
		return;
	uint32_t *first = tk_map_slot(&reader->deferred_by_cookie, sample->fields.cookie);
	TK_PUSH(reader->deferred, {sample->thread->row, *first, row});
	*first = (uint32_t)reader->deferred.count - 1;
}

// With `-e '{a,b}:S'`, each sample of a has the totals of both, and stands for what they gained.
static void add_counter_samples(struct reader *reader, const struct placed_sample *sample)
{
	struct tk_perfdata_event *leader = event_of(sample->record);
	struct tk_cursor counters = sample->fields.counters;
	for (uint64_t id, total; tk_perf_next_counter(&leader->layout, &counters, &id, &total);) {
		uint64_t key =
			leader->attr.inherit ? tk_hash_add(id, (uint64_t)sample->thread->tid) : id;
		uint32_t *row = tk_map_slot(&reader->counter_rows, key);
		if (*row == TK_NONE) {
			*row = (uint32_t)reader->counters.count;
			TK_PUSH(reader->counters, 0);
		}
		uint64_t gain = total - TK_MIN(reader->counters.items[*row], total);
		reader->counters.items[*row] = total;
		struct tk_perfdata_event *event = tk_perfdata_event_of_id(&reader->metadata, id);
		if (event == leader && reader->metadata.by_simpleperf)
			gain = sample->fields.period;
		if (event && gain)
			add_sample(reader, sample, event, gain);
	}
}

static void add_marker(struct reader *reader, const struct placed_sample *sample,
		       const struct tk_tracepoint *tracepoint)
{
	struct tk_perfdata_event *event = event_of(sample->record);
	struct tk_thread *thread = tk_perfdata_thread_row(&reader->tasks, sample->thread);
	struct tk_marker marker = {
		.start_ns = sample->point.start_ns,
		.end_ns = TK_NO_TIME,
		.name = tk_perfdata_event_name(&reader->metadata, event),
		.stack = event->attr.sample_type & PERF_SAMPLE_CALLCHAIN ? sample->point.stack
									 : TK_NO_STACK,
		.first_field = (uint32_t)thread->fields.count,
		.category = TK_NO_CATEGORY,
	};
	if (tracepoint)
		marker.field_count = tk_tracepoint_add_fields(tracepoint, sample->fields.raw,
							      reader->profile, thread);
	TK_PUSH(thread->markers, marker);
}

static struct tk_perfdata_thread *thread_in_field(struct reader *reader,
						  const struct tk_tracepoint *tracepoint,
						  const struct placed_sample *sample,
						  const char *field)
{
	int64_t tid = tk_tracepoint_number(tracepoint, sample->fields.raw, reader->profile, field);
	return tid > 0 ? tk_perfdata_find_thread(&reader->tasks, (pid_t)tid) : NULL;
}

static void follow_scheduler(struct reader *reader, const struct placed_sample *sample,
			     const struct tk_tracepoint *tracepoint)
{
	struct tk_off_cpu *off_cpu = &reader->off_cpu;
	struct tk_perfdata_event *event = event_of(sample->record);
	const char *name =
		tk_string(reader->profile, tk_perfdata_event_name(&reader->metadata, event));
	struct tk_sample wait = sample->point;
	off_cpu->ends_at_next_sample = reader->metadata.traces_off_cpu;
	tk_off_cpu_note_sample(off_cpu, sample->thread, wait.start_ns);
	if (event->attr.type == PERF_TYPE_SOFTWARE &&
	    event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES) {
		tk_off_cpu_note_switch_sample(off_cpu, sample->thread, wait);
	} else if (tk_starts_with(name, "sched:sched_switch")) {
		int64_t state = tk_tracepoint_number(tracepoint, sample->fields.raw,
						     reader->profile, "prev_state");
		wait.state = state & SLEEPING_STATES ? TK_BLOCKED : TK_READY;
		tk_off_cpu_note_switch_sample(off_cpu, sample->thread, wait);
		tk_off_cpu_note_switch_in(off_cpu,
					  thread_in_field(reader, tracepoint, sample, "next_pid"),
					  wait.start_ns);
	} else if (tk_starts_with(name, "sched:sched_wak")) {
		tk_off_cpu_note_wake_up(off_cpu, thread_in_field(reader, tracepoint, sample, "pid"),
					wait.start_ns);
	}
}

static struct tokay_error *read_sample(struct reader *reader, const struct tk_perf_record *record)
{
	struct placed_sample sample = {record};
	if (!tk_perf_sample_parse(record, &sample.fields))
		return tk_error("a sample is too short for its event's fields");
	struct tk_perfdata_event *event = event_of(record);
	const struct perf_event_attr *attr = &event->attr;
	sample.thread = tk_perfdata_thread(&reader->tasks, record->pid, record->tid);
	sample.point = (struct tk_sample){
		.start_ns = (int64_t)record->time_ns,
		.stack = tk_perfdata_stack(&reader->stacks, sample.thread->process, record,
					   &sample.fields),
	};
	if (attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_ID)
		add_counter_samples(reader, &sample);
	else
		add_sample(reader, &sample, event,
			   attr->sample_type & PERF_SAMPLE_PERIOD ? sample.fields.period
			   : attr->freq                           ? 1
								  : attr->sample_period);
	const struct tk_tracepoint *tracepoint =
		tk_tracepoint_of(&reader->metadata.tracepoints, attr);
	// For simpleperf's off-CPU time, the tracepoint only serves to take stacks.
	if (attr->type == PERF_TYPE_TRACEPOINT && !reader->metadata.traces_off_cpu)
		add_marker(reader, &sample, tracepoint);
	follow_scheduler(reader, &sample, tracepoint);
	if (++reader->samples % SAMPLES_PER_BATCH == 0)
		tk_symbolizer_collect(reader->stacks.converter.symbolizer, reader->profile, false);
	return NULL;
}

static struct tokay_error *read_deferred(struct reader *reader, const struct tk_perf_record *record)
{
	struct tk_perf_sample chain;
	if (!tk_perf_deferred_parse(record, &chain))
		return tk_error("a deferred call chain is too short");
	struct tk_perfdata_process *process = tk_perfdata_process(&reader->tasks, record->pid);
	for (uint32_t *first = tk_map_slot(&reader->deferred_by_cookie, chain.cookie);
	     *first != TK_NONE; *first = reader->deferred.items[*first].next) {
		struct deferred_sample sample = reader->deferred.items[*first];
		tk_stack_id *stack = &reader->profile->threads.items[sample.thread_row]
					      .samples.stack[sample.row];
		*stack = tk_perfdata_complete_stack(&reader->stacks, process, record, &chain,
						    *stack);
	}
	return NULL;
}

// Memory that a runtime generates code in has no file, or one that holds no binary.
static bool holds_generated_code(const char *path)
{
	static const char *const prefixes[] = {
		"//",    "/dev/zero", "/dev/ashmem", "/anon_hugepage",
		"/SYSV", "/memfd:",   "/tmp/perf-"};
	for (size_t i = 0; i < TK_COUNT(prefixes); i++)
		if (tk_starts_with(path, prefixes[i]))
			return true;
	return *path != '/' && strcmp(path, TK_VDSO_NAME) != 0;
}

static struct tokay_error *read_mmap(struct reader *reader, const struct tk_perf_record *record)
{
	struct tk_perf_mmap mmap;
	if (!tk_perf_mmap_parse(record, &mmap))
		return tk_error("the record of a mapping is too short");
	unsigned mode = tk_perf_record_cpu_mode(record);
	if (mode == PERF_RECORD_MISC_KERNEL)
		tk_perfdata_kernel_map(&reader->stacks.kernel, &mmap);
	// Android's bytecode is not executable.
	if (mode == PERF_RECORD_MISC_KERNEL || mode >= PERF_RECORD_MISC_HYPERVISOR ||
	    (!mmap.executable && !reader->metadata.by_simpleperf))
		return NULL;
	if (tk_is_jitdump_path(mmap.path)) {
		const struct perf_event_attr *attr = &event_of(record)->attr;
		tk_perfdata_jit_set_dump(tk_perfdata_process(&reader->tasks, mmap.pid)->jit,
					 mmap.path,
					 attr->use_clockid && attr->clockid == CLOCK_MONOTONIC);
	}
	struct tk_mapping mapping = {
		mmap.start,  mmap.end,   mmap.offset,
		mmap.device, mmap.inode, .tag = tk_mapped_files_add(&reader->stacks.files, &mmap)};
	TK_AUTO(free) char *path = tk_strdup(mmap.path);
	tk_trim_deleted(path);
	bool has_build_id = *tk_mapped_file_build_id(&reader->stacks.files, mapping.tag);
	mapping.path = holds_generated_code(path) && !has_build_id ? NULL : path;
	return tk_perfdata_add_mapping(&reader->tasks, mmap.pid, &mapping);
}

static struct tokay_error *read_ksymbol(struct reader *reader, const struct tk_perf_record *record)
{
	struct tk_perf_ksymbol symbol;
	if (!tk_perf_ksymbol_parse(record, &symbol))
		return tk_error("the record of a kernel symbol is too short");
	tk_perfdata_kernel_add_symbol(&reader->stacks.kernel, &symbol);
	return NULL;
}

static void add_lost(uint64_t *sum, const struct tk_perf_record *record)
{
	*sum += TK_MIN(tk_perf_lost_count(record), (uint64_t)INT32_MAX);
}

static struct tokay_error *handle(struct tk_perfdata_handler *handler,
				  const struct tk_perf_record *record)
{
	struct reader *reader = (struct reader *)handler;
	if (record->time_ns > TK_MAX_TIME_NS)
		return tk_error("a record's time is out of range");
	reader->last_ns = TK_MAX(reader->last_ns, (int64_t)record->time_ns);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return read_sample(reader, record);
	case TK_PERF_RECORD_CALLCHAIN_DEFERRED:
		return read_deferred(reader, record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return read_mmap(reader, record);
	case PERF_RECORD_KSYMBOL:
		return read_ksymbol(reader, record);
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return tk_perfdata_read_task(&reader->tasks, record);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (record->time_ns)
			tk_off_cpu_read_switch(
				&reader->off_cpu,
				tk_perfdata_thread(&reader->tasks, record->pid, record->tid),
				record);
		break;
	case PERF_RECORD_LOST:
		add_lost(&reader->lost_records, record);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record->misc & MISC_LOST_TO_FILTER))
			add_lost(&reader->lost_samples, record);
		break;
	case PERF_RECORD_THROTTLE:
		reader->profile->quality.throttled++;
		break;
	default:
		break;
	}
	return NULL;
}

// `simpleperf report` weighs the samples of --trace-offcpu this way, whichever event took them.
static void add_time_until_next_sample(struct tk_profile *profile)
{
	uint32_t value = tk_profile_add_value(profile, "until-next-sample", "nanoseconds", 1);
	for (size_t i = 0; value != TK_NONE && i < profile->threads.count; i++) {
		struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++) {
			const int64_t *times_ns = &samples->start_ns[row];
			int64_t gap_ns = row + 1 < samples->count
						 ? TK_MAX(times_ns[1] - times_ns[0], 1L)
						 : 0;
			tk_samples_set_value(samples, row, value, (double)gap_ns);
		}
	}
}

static void count_losses(struct reader *reader)
{
	// Where the kernel counts each event's losses, perf tells them a second time at the end.
	bool told_twice = reader->metadata.events.count &&
			  reader->metadata.events.items[0]->attr.read_format & TK_PERF_FORMAT_LOST;
	reader->profile->quality.lost = told_twice
						? TK_MAX(reader->lost_records, reader->lost_samples)
						: reader->lost_records + reader->lost_samples;
	if (reader->samples_without_value)
		tk_profile_warn(
			reader->profile,
			"the file has more events than tokay has values for; samples that count "
			"in no value, though a tracepoint's are markers: %" PRIu64,
			reader->samples_without_value);
}

static struct tokay_error *finish(struct reader *reader)
{
	struct tk_profile *profile = reader->profile;
	if (reader->metadata.has_hardware_trace && !reader->samples)
		return tk_error(
			"holds a hardware trace (Intel PT, CoreSight or SPE), which tokay does not "
			"decode; make samples of it: perf inject --itrace=i100usg --strip -i FILE "
			"-o OUT");
	if (reader->metadata.has_hardware_trace)
		tk_profile_warn(profile,
				"its hardware trace (Intel PT, CoreSight or SPE) is left out; "
				"`perf inject --itrace` makes samples of that");
	tk_perf_events_finish(&reader->values, profile);
	if (reader->metadata.traces_off_cpu && reader->samples)
		add_time_until_next_sample(profile);
	tk_off_cpu_end(&reader->off_cpu, &reader->tasks, reader->last_ns);
	if (reader->metadata.by_simpleperf)
		tk_off_cpu_find_android_idle(&reader->off_cpu, profile);
	tk_off_cpu_add_waits(&reader->off_cpu, &reader->tasks);
	tk_perfdata_tasks_finish(&reader->tasks);
	tk_perfdata_stacks_finish(&reader->stacks);
	count_losses(reader);
	profile->timeless = !reader->last_ns;
	profile->start_unix_ns = reader->metadata.clock_origin_ns;
	return tk_move_to_origin(profile);
}

// A recording of a whole machine may run in more binaries than the usual limit lets tokay hold
// open.
static void allow_all_descriptors(void)
{
	struct rlimit limit;
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static struct tokay_error *read_perf_data(struct tk_input *in, struct tk_profile *profile)
{
	if (tk_starts_with(in->at, "2ELIFREP"))
		return tk_error(
			"is perf.data from a big-endian machine, which tokay does not read; "
			"convert it: perf script -i FILE | tokay top -");
	if (tk_starts_with(in->at, "PERFFILE"))
		return tk_error("is perf.data from before Linux 3.4, which tokay does not read; "
				"convert it: perf script -i FILE | tokay top -");
	allow_all_descriptors();
	TK_AUTO(reader) struct reader reader = {{handle}, profile, .metadata.profile = profile};
	tk_perfdata_stacks_init(&reader.stacks, &reader.metadata, in);
	reader.tasks = (struct tk_perfdata_tasks){profile, reader.stacks.converter.binaries,
						  &reader.stacks.offline};
	TK_TRY(tk_perfdata_read(in, &reader.metadata, &reader.handler));
	return finish(&reader);
}

static enum tk_match recognise(const char *head, size_t size)
{
	// The header's size follows, and has zero bytes, which no text does.
	bool has_magic = tk_starts_with(head, "PERFILE2") || tk_starts_with(head, "2ELIFREP") ||
			 tk_starts_with(head, "PERFFILE");
	return has_magic && strlen(head) < 16 ? TK_MATCH_SURE : TK_MATCH_NO;
}

const struct tk_importer tk_import_perf_data = {
	.name = "perf_data",
	.recognise = recognise,
	.read = read_perf_data,
};

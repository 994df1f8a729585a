// Turns JFR's events into samples.
#include "formats/jfr/samples.h"

enum {
	// What async-profiler uses where its settings say 0.
	DEFAULT_CPU_PERIOD_NS = 10000000,
	DEFAULT_WALL_PERIOD_NS = 50000000,
};

static const struct {
	const char *name;
	const char *unit;
	double ns_per_unit;
} values[TK_JFR_MEASURE_COUNT] = {
	[TK_JFR_CPU_TIME] = {"cpu", "nanoseconds", 1},
	[TK_JFR_EXECUTION_SAMPLES] = {"samples", "samples"},
	[TK_JFR_EVENT_SAMPLES] = {NULL, "samples"},
	[TK_JFR_WALL_SAMPLES] = {"wall", "samples"},
	[TK_JFR_CPU_TIME_SAMPLES] = {"cpu_samples", "samples"},
	[TK_JFR_NATIVE_SAMPLES] = {"native_samples", "samples"},
	[TK_JFR_SAMPLED_BYTES] = {"allocated", "bytes"},
	[TK_JFR_TLAB_BYTES] = {"allocated", "bytes"},
	[TK_JFR_LIVE_BYTES] = {"live", "bytes"},
	[TK_JFR_MALLOC_BYTES] = {"malloc", "bytes"},
	[TK_JFR_LOCK_TIME] = {"lock", "nanoseconds", 1},
};

// A sample that has just been added.
struct row {
	struct tk_samples *samples;
	size_t index;
};

// The caller must then weigh it.
static struct row add_sample(struct tk_jfr_samples *reader, struct tk_jfr_value event,
			     struct tk_sample sample)
{
	struct tk_profile *profile = reader->constants->profile;
	struct tk_jfr_value sampled = tk_jfr_get(event, "sampledThread");
	uint32_t thread = tk_jfr_thread(reader->constants,
					sampled.type ? sampled : tk_jfr_get(event, "eventThread"));
	sample.stack = tk_jfr_stack(reader->constants, tk_jfr_get(event, "stackTrace"));
	if (sample.stack.i == TK_NONE)
		sample.stack =
			tk_stacks_intern(&profile->stacks, TK_NO_STACK,
					 tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	return (struct row){samples, tk_samples_add(samples, sample)};
}

// The samples so far have none of a new value.
static uint32_t add_value(struct tk_jfr_samples *reader, enum tk_jfr_measure measure)
{
	struct tk_profile *profile = reader->constants->profile;
	const char *name = values[measure].name;
	uint32_t value = tk_profile_add_value(
		profile, name ? name : tk_string(profile, reader->settings.event),
		values[measure].unit, values[measure].ns_per_unit);
	for (size_t i = 0; i < profile->threads.count; i++)
		for (size_t row = 0; row < profile->threads.items[i].samples.count; row++)
			tk_samples_set_value(&profile->threads.items[i].samples, row, value, 0);
	return value;
}

static uint32_t count_in(struct tk_jfr_samples *reader, enum tk_jfr_measure measure, double amount)
{
	struct tk_jfr_tally *tally = &reader->tallies[measure];
	if (!tally->present)
		tally->value = add_value(reader, measure);
	tally->present = true;
	tally->total += amount;
	return tally->value;
}

// Gives the sample that much of one value, and none of the others.
static void weigh(struct tk_jfr_samples *reader, struct row row, enum tk_jfr_measure measure,
		  double amount)
{
	uint32_t own = count_in(reader, measure, amount);
	for (uint32_t value = 0; value < reader->constants->profile->values.count; value++)
		tk_samples_set_value(row.samples, row.index, value, value == own ? amount : 0);
}

static void set_period(struct tk_jfr_samples *reader, enum tk_jfr_measure measure,
		       int64_t period_ns)
{
	struct tk_jfr_tally *tally = &reader->tallies[measure];
	if (period_ns && tally->period_ns && period_ns != tally->period_ns)
		tk_profile_warn(
			reader->constants->profile,
			"the sampling period changes within the file; the times of the value "
			"'%s' assume the last one",
			values[measure].name);
	tally->period_ns = period_ns ? period_ns : tally->period_ns;
}

static bool has_state(struct tk_jfr_samples *reader, struct tk_jfr_value event, const char *state)
{
	struct tk_jfr_constants *constants = reader->constants;
	return !strcmp(
		tk_string(constants->profile, tk_jfr_text(constants, tk_jfr_get(event, "state"))),
		state);
}

static double amount_of(struct tk_jfr_value event, const char *field)
{
	return (double)TK_MAX(tk_jfr_integer(tk_jfr_get(event, field)), (int64_t)0);
}

// async-profiler writes one event for a run of samples in which a thread did not wake.
static void read_wall(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
	const struct tk_jfr_settings *settings = &reader->settings;
	int64_t period_ns = settings->wall_too ? settings->wall_ns : settings->interval;
	period_ns = period_ns ? period_ns : DEFAULT_WALL_PERIOD_NS;
	double count = fmax(amount_of(event, "samples"), 1);
	struct tk_sample sample = {
		.start_ns = time_ns,
		.state = has_state(reader, event, "STATE_SLEEPING") ? TK_BLOCKED : TK_RUNNING,
	};
	// "timeSpan" goes from the first of the run to the last. Older versions lack it.
	double span_ns = (double)tk_jfr_duration_ns(event, "timeSpan");
	if (count > 1)
		sample.duration_ns = tk_import_ns(count, span_ns > 0 ? span_ns / (count - 1)
								     : (double)period_ns);
	weigh(reader, add_sample(reader, event, sample), TK_JFR_WALL_SAMPLES, count);
	set_period(reader, TK_JFR_WALL_SAMPLES, period_ns);
}

static void read_periodic(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns,
			  enum tk_jfr_measure measure, int64_t period_ns)
{
	weigh(reader, add_sample(reader, event, (struct tk_sample){time_ns}), measure, 1);
	set_period(reader, measure, period_ns);
}

static bool is_cpu_clock(const char *event)
{
	return !*event || !strcmp(event, "cpu") || !strcmp(event, "cpu-clock") ||
	       !strcmp(event, "itimer") || !strcmp(event, "ctimer");
}

// Where async-profiler takes two kinds of samples, only the wall-clock ones have a thread state.
static void read_execution(struct tk_jfr_samples *reader, struct tk_jfr_value event,
			   int64_t time_ns)
{
	const struct tk_jfr_settings *settings = &reader->settings;
	const char *sampled = tk_string(reader->constants->profile, settings->event);
	if (!settings->async_profiler)
		read_periodic(reader, event, time_ns, TK_JFR_EXECUTION_SAMPLES,
			      settings->execution_period_ns);
	else if (!strcmp(sampled, "wall") || has_state(reader, event, "STATE_SLEEPING") ||
		 (settings->wall_too && !has_state(reader, event, "STATE_DEFAULT")))
		read_wall(reader, event, time_ns);
	else if (is_cpu_clock(sampled))
		read_periodic(reader, event, time_ns, TK_JFR_EXECUTION_SAMPLES,
			      settings->interval ? settings->interval : DEFAULT_CPU_PERIOD_NS);
	else
		read_periodic(reader, event, time_ns, TK_JFR_EVENT_SAMPLES, 0);
}

static void read_native(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
	read_periodic(reader, event, time_ns, TK_JFR_NATIVE_SAMPLES,
		      reader->settings.native_period_ns);
}

// The kernel's CPU timers fire only on its ticks, so a sample often stands for more than the period
// that was asked for.
static void read_cpu_time(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
	struct row row = add_sample(reader, event, (struct tk_sample){time_ns});
	weigh(reader, row, TK_JFR_CPU_TIME, (double)tk_jfr_duration_ns(event, "samplingPeriod"));
	tk_samples_set_value(row.samples, row.index, count_in(reader, TK_JFR_CPU_TIME_SAMPLES, 1),
			     1);
}

static void read_lost(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
	reader->constants->profile->quality.lost += (uint64_t)amount_of(event, "lostSamples");
}

static void read_bytes(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns,
		       enum tk_jfr_measure measure, const char *field)
{
	weigh(reader, add_sample(reader, event, (struct tk_sample){time_ns}), measure,
	      amount_of(event, field));
}

static void read_allocation(struct tk_jfr_samples *reader, struct tk_jfr_value event,
			    int64_t time_ns)
{
	read_bytes(reader, event, time_ns, TK_JFR_SAMPLED_BYTES, "weight");
}

// The object that opens a thread-local allocation buffer stands for all that will fill it.
static void read_tlab(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
	read_bytes(reader, event, time_ns, TK_JFR_TLAB_BYTES,
		   amount_of(event, "tlabSize") > 0 ? "tlabSize" : "allocationSize");
}

static void read_live(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
	read_bytes(reader, event, time_ns, TK_JFR_LIVE_BYTES, "allocationSize");
}

static void read_malloc(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
	read_bytes(reader, event, time_ns, TK_JFR_MALLOC_BYTES, "size");
}

static void read_nothing(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
}

// The object is told apart by its class alone, since its address changes when it is moved.
static void add_wait(struct tk_jfr_samples *reader, struct tk_jfr_value event,
		     struct tk_sample sample)
{
	struct tk_jfr_constants *constants = reader->constants;
	struct tk_profile *profile = constants->profile;
	tk_string_id monitor = tk_jfr_text(constants, tk_jfr_get(event, "monitorClass"));
	tk_string_id class =
		monitor.i ? monitor : tk_jfr_text(constants, tk_jfr_get(event, "parkedClass"));
	if (!class.i)
		return;
	uint32_t *object = tk_map_slot(&reader->wait_objects, (uint64_t) class.i << 1 | !monitor.i);
	if (*object == TK_NONE) {
		*object = (uint32_t)profile->wait_objects.count;
		TK_PUSH(profile->wait_objects,
			{.kind = monitor.i ? TK_WAIT_MONITOR : TK_WAIT_JAVA_LOCK,
			 .name = class,
			 .peer = TK_NONE});
	}
	struct tk_jfr_value waker = tk_jfr_get(event, "previousOwner");
	waker = waker.type ? waker : tk_jfr_get(event, "notifier");
	struct tk_wait wait = {
		.start_ns = sample.start_ns,
		.end_ns = sample.start_ns + sample.duration_ns,
		.count = 1,
		.object = *object,
		.waker = waker.type ? tk_jfr_thread(constants, waker) : TK_NONE,
		.waker_stack = TK_NO_STACK,
		.outcome = tk_jfr_integer(tk_jfr_get(event, "timedOut")) ? TK_WAIT_TIMED_OUT
									 : TK_WAIT_ENDED,
	};
	uint32_t thread = tk_jfr_thread(constants, tk_jfr_get(event, "eventThread"));
	TK_PUSH(profile->threads.items[thread].waits, wait);
}

// Finishing the profile makes idle the ones that are a pool's wait for work.
static void read_lock(struct tk_jfr_samples *reader, struct tk_jfr_value event, int64_t time_ns)
{
	struct tk_sample sample = {.start_ns = time_ns,
				   .duration_ns = tk_jfr_duration_ns(event, "duration"),
				   .state = TK_BLOCKED};
	weigh(reader, add_sample(reader, event, sample), TK_JFR_LOCK_TIME,
	      (double)sample.duration_ns);
	add_wait(reader, event, sample);
}

tk_jfr_sample_reader *tk_jfr_sample_reader_of(const char *event_name)
{
	static const struct {
		const char *name;
		tk_jfr_sample_reader *read;
	} readers[] = {
		{"jdk.ExecutionSample", read_execution},
		{"jdk.NativeMethodSample", read_native},
		{"jdk.CPUTimeSample", read_cpu_time},
		{"jdk.CPUTimeSamplesLost", read_lost},
		{"jdk.ObjectAllocationSample", read_allocation},
		{"jdk.ObjectAllocationInNewTLAB", read_tlab},
		{"jdk.ObjectAllocationOutsideTLAB", read_tlab},
		{"jdk.JavaMonitorEnter", read_lock},
		{"jdk.JavaMonitorWait", read_lock},
		{"jdk.ThreadPark", read_lock},
		{"profiler.WallClockSample", read_wall},
		{"profiler.LiveObject", read_live},
		{"profiler.Malloc", read_malloc},
		{"profiler.Free", read_nothing},
		{"profiler.NativeLock", read_lock},
	};
	for (size_t i = 0; i < TK_COUNT(readers); i++)
		if (!strcmp(event_name, readers[i].name))
			return readers[i].read;
	return NULL;
}

// Gives the waits a weight in a value that measures time on a CPU, as tokay's own recordings do.
static void count_waits_in(struct tk_jfr_samples *reader, enum tk_jfr_measure measure)
{
	struct tk_profile *profile = reader->constants->profile;
	const struct tk_jfr_tally *tally = &reader->tallies[measure];
	const struct tk_jfr_tally *locks = &reader->tallies[TK_JFR_LOCK_TIME];
	double ns_per_unit = tally->present ? profile->values.items[tally->value].ns_per_unit : 0;
	for (size_t i = 0; locks->present && ns_per_unit && i < profile->threads.count; i++) {
		struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++) {
			double waited_ns = tk_sample_value(samples, row, locks->value);
			if (waited_ns > 0)
				tk_samples_set_value(samples, row, tally->value,
						     waited_ns / ns_per_unit);
		}
	}
}

void tk_jfr_samples_finish(struct tk_jfr_samples *reader)
{
	struct tk_profile *profile = reader->constants->profile;
	struct tk_jfr_tally *tallies = reader->tallies;
	// Both measure all allocations, so their sum would be twice too large.
	if (tallies[TK_JFR_SAMPLED_BYTES].present && tallies[TK_JFR_TLAB_BYTES].present)
		profile->values.items[tallies[TK_JFR_TLAB_BYTES].value].name =
			tk_intern(profile, "allocated_tlab");
	if (tallies[TK_JFR_CPU_TIME].present)
		tallies[TK_JFR_CPU_TIME].period_ns = tallies[TK_JFR_CPU_TIME_SAMPLES].period_ns =
			tk_import_ns(tallies[TK_JFR_CPU_TIME].total,
				     1 / tallies[TK_JFR_CPU_TIME_SAMPLES].total);

	for (size_t measure = TK_JFR_MEASURE_COUNT; measure--;) {
		if (!tallies[measure].present)
			continue;
		profile->default_value = tallies[measure].value;
		profile->interval_ns = tallies[measure].period_ns;
		// The JDK samples one thread in native code each period, however many there are.
		if (!values[measure].ns_per_unit && measure != TK_JFR_NATIVE_SAMPLES)
			profile->values.items[tallies[measure].value].ns_per_unit =
				(double)tallies[measure].period_ns;
	}
	count_waits_in(reader, TK_JFR_CPU_TIME);
	count_waits_in(reader, TK_JFR_EXECUTION_SAMPLES);
	tk_map_release(&reader->wait_objects);
}

// The options of `tokay record` that make it a flight recorder, and the signals that steer it.
#include "cli/flight_options.h"

#include "analysis/marker_spans.h"
#include "base/log.h"
#include "base/units.h"
#include "process/clock.h"

enum {
	OPTION_KEEP_LAST = TK_FIRST_LONG_KEY,
	OPTION_MAX_SIZE,
	OPTION_PAUSED,
	OPTION_SAVE_ON,
	OPTION_KEEP_SNAPSHOTS,
	OPTION_PART_TIME,

	SNAPSHOTS_KEPT = 20,
	LEAST_MAX_BYTES = 16 << 10,
};

static const struct argp_option options[] = {
	{"keep-last", OPTION_KEEP_LAST, "T", 0, "Keep the last T, and drop what is older"},
	{"max-size", OPTION_MAX_SIZE, "BYTES", 0, "Drop the oldest to keep FILE this small: 64M"},
	{"paused", OPTION_PAUSED, NULL, 0, "Record nothing until tokay gets SIGUSR1"},
	{"save-on", OPTION_SAVE_ON, "MARKER", 0,
	 "Take a snapshot at this marker; 'jank>200ms' picks long ones. May repeat"},
	{"keep-snapshots", OPTION_KEEP_SNAPSHOTS, "N", 0,
	 "Keep the last N that --save-on takes (20); 0 keeps all"},
	// For tests, which need many parts and none dropped.
	{"part-time", OPTION_PART_TIME, "T", OPTION_HIDDEN, "Begin a new part after T"},
	{0},
};

struct tokay_error *tk_parse_recording_length(const struct argp_option *option, const char *value,
					      int64_t *out_ns)
{
	TK_TRY(tk_parse_time(value, out_ns));
	if (!*out_ns)
		return tk_error_usage("it must be more than 0");
	if (*out_ns < TK_SECOND && !value[strspn(value, "0123456789.")])
		tk_log(TK_LOG_NOTE, "--%s %s is %s ms; for seconds, write %ss", option->name, value,
		       value, value);
	return NULL;
}

static struct tokay_error *add_trigger(struct tk_flight_options *flight, const char *value)
{
	struct tk_trigger trigger;
	TK_TRY(tk_parse_marker_test(value, &trigger.name, &trigger.longer_than_ns));
	TK_PUSH(flight->snapshots.triggers, trigger);
	return *trigger.name ? NULL
			     : tk_error_usage("it needs a marker's name, as in 'jank>200ms'");
}

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	struct tk_flight_options *flight = context;
	switch (option->key) {
	case OPTION_KEEP_LAST:
		return tk_parse_recording_length(option, value, &flight->keep_last_ns);
	case OPTION_MAX_SIZE:
		TK_TRY(tk_parse_size(value, &flight->max_bytes));
		return flight->max_bytes >= LEAST_MAX_BYTES
			       ? NULL
			       : tk_error_usage("it must be at least %dK", LEAST_MAX_BYTES >> 10);
	case OPTION_PART_TIME:
		return tk_parse_time(value, &flight->every_ns);
	case OPTION_PAUSED:
		flight->paused = true;
		return NULL;
	case OPTION_SAVE_ON:
		return add_trigger(flight, value);
	default:
		return tk_parse_integer(value, 0, INT32_MAX, &flight->snapshots.most_kept);
	}
}

const struct tk_option_group tk_flight_option_group = {
	.title = "Flight recorder (SIGUSR1 to tokay pauses or resumes, SIGUSR2 takes a snapshot)",
	.options = options,
	.set = set_option,
};

struct tokay_error *tk_read_flight_options(struct tk_invocation *call,
					   struct tk_flight_options *out)
{
	out->snapshots.most_kept = SNAPSHOTS_KEPT;
	return tk_apply_options(call, &tk_flight_option_group, out);
}

void tk_flight_options_release(struct tk_flight_options *flight)
{
	for (size_t i = 0; i < flight->snapshots.triggers.count; i++)
		free(flight->snapshots.triggers.items[i].name);
	TK_CLEAR(flight->snapshots.triggers);
}

sigset_t tk_flight_signals(const struct tk_flight_options *flight)
{
	sigset_t kept;
	sigemptyset(&kept);
	if (flight->keep_last_ns || flight->max_bytes || flight->paused ||
	    flight->snapshots.triggers.count) {
		sigaddset(&kept, SIGUSR1);
		sigaddset(&kept, SIGUSR2);
	}
	return kept;
}

void tk_flight_obey(struct tk_recorder *recorder, int number)
{
	if (number == SIGUSR2)
		tk_recorder_snapshot(recorder);
	if (number != SIGUSR1)
		return;
	bool pauses = !tk_recorder_recording(recorder)->paused;
	tk_recorder_pause(recorder, pauses);
	tk_log(TK_LOG_NOTE, pauses ? "paused" : "resumed");
}

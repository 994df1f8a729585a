// Reads a Chrome trace: CPU profiles become samples, and the other events markers and counters.
#include "base/hash.h"
#include "formats/chrome/cpu_profiles.h"
#include "formats/chrome/sample_list.h"
#include "formats/timeline/origin.h"
#include "formats/timeline/states.h"

struct trace {
	struct tk_profile *profile;
	struct tk_trace_tracks tracks;
	struct tk_trace_cpu cpu;
	struct tk_trace_samples sample_list;
	struct tk_marker_log log;
	struct tk_map category_by_name;
	struct tk_map counter_by_key;
	size_t events;
	size_t phaseless; // Items of the list that have no phase.
};

static void tk_auto_trace(struct trace *trace)
{
	tk_trace_tracks_release(&trace->tracks);
	tk_trace_cpu_release(&trace->cpu);
	tk_trace_samples_release(&trace->sample_list);
	tk_marker_log_release(&trace->log);
	tk_map_release(&trace->category_by_name);
	tk_map_release(&trace->counter_by_key);
}

static const struct tk_field *argument(struct trace *trace, const struct tk_trace_event *event,
				       const char *key)
{
	struct tk_marker marker;
	tk_marker_log_set_fields(&marker, event->first_field,
				 trace->log.fields.count - event->first_field);
	return marker.field_count
		       ? tk_marker_log_field(&trace->log, &marker, tk_intern(trace->profile, key))
		       : NULL;
}

static tk_string_id text_argument(struct trace *trace, const struct tk_trace_event *event,
				  const char *key)
{
	const struct tk_field *field = argument(trace, event, key);
	return field && field->type == TK_FIELD_TEXT ? field->text : (tk_string_id){0};
}

static void take_metadata(struct trace *trace, const struct tk_trace_event *event, const char *name)
{
	struct tk_trace_tracks *tracks = &trace->tracks;
	uint32_t thread_row = tk_trace_thread_of(tracks, event);
	struct tk_trace_thread *thread = &tracks->threads.items[thread_row];
	struct tk_trace_process *process = &tracks->processes.items[thread->process];
	double sort_index = tk_field_number(argument(trace, event, "sort_index"));
	if (!strcmp(name, "thread_name"))
		thread->name = text_argument(trace, event, "name");
	else if (!strcmp(name, "process_name"))
		process->name = text_argument(trace, event, "name");
	else if (!strcmp(name, "process_labels"))
		process->labels = text_argument(trace, event, "labels");
	else if (!strcmp(name, "thread_sort_index") && !isnan(sort_index))
		thread->sort_index = sort_index;
	else if (!strcmp(name, "process_sort_index") && !isnan(sort_index))
		process->sort_index = sort_index;
}

// A counter's `process` is an index into `tracks` until build() replaces it with the profile's.
static struct tk_counter *counter_of(struct trace *trace, const struct tk_trace_event *event,
				     tk_string_id series)
{
	struct tk_profile *profile = trace->profile;
	uint32_t process = tk_trace_process_of(&trace->tracks, event);
	uint64_t key = tk_hash_add(tk_hash_add(tk_hash_pair(event->name.i, series.i), process),
				   event->id.key);
	uint32_t *row = tk_map_slot(&trace->counter_by_key, key);
	if (*row == TK_NONE) {
		const char *part = tk_string(profile, series);
		bool plain = !strcmp(part, "value") || series.i == event->name.i;
		TK_AUTO(free)
		char *name = tk_format("%.200s%s%s", tk_string(profile, event->name),
				       plain ? "" : " ", plain ? "" : part);
		*row = (uint32_t)profile->counters.count;
		TK_PUSH(profile->counters,
			{process, tk_intern(profile, name), tk_intern(profile, "count")});
		trace->tracks.processes.items[process].used = true;
	}
	return &profile->counters.items[*row];
}

static void take_counter(struct trace *trace, const struct tk_trace_event *event, int64_t time_ns)
{
	for (size_t i = event->first_field; i < trace->log.fields.count; i++) {
		double value = tk_field_number(&trace->log.fields.items[i]);
		if (isnan(value))
			continue;
		struct tk_counter *counter =
			counter_of(trace, event, trace->log.fields.items[i].key);
		TK_PUSH(counter->points, {time_ns, value});
	}
}

static uint8_t category_of(struct trace *trace, tk_string_id name)
{
	uint32_t *category = tk_map_slot(&trace->category_by_name, name.i);
	if (*category == TK_NONE)
		*category = name.i ? tk_profile_category(trace->profile,
							 tk_string(trace->profile, name), "grey")
				   : TK_NO_CATEGORY;
	return (uint8_t)*category;
}

static tk_string_id text_of(struct trace *trace, const struct tk_trace_event *event)
{
	static const char *const descriptive[] = {"detail", "functionName", "type",
						  "name",   "message",      "url"};
	tk_string_id text = {0};
	for (size_t i = 0; i < TK_COUNT(descriptive) && !text.i; i++)
		text = text_argument(trace, event, descriptive[i]);
	return text;
}

// B and E nest on one thread. The asynchronous b and e, or S and F, are paired by their id.
static void set_phase(struct tk_logged_marker *logged, const struct tk_trace_event *event)
{
	char phase = event->phase;
	struct tk_marker *marker = &logged->marker;
	if (phase == 'X' && !isnan(event->duration_us)) {
		logged->phase = TK_PHASE_INTERVAL;
		marker->end_ns = marker->start_ns + tk_import_ns(event->duration_us, TK_NS_PER_US);
	} else if (strchr("BbS", phase)) {
		logged->phase = TK_PHASE_START;
	} else if (strchr("EeF", phase)) {
		logged->phase = TK_PHASE_END;
		marker->end_ns = marker->start_ns;
		marker->start_ns = TK_NO_TIME;
	}
	logged->nests = phase == 'B';
	if (phase == 'B' || phase == 'E') {
		logged->key = event->name.i ? (uint64_t)logged->thread << 32 | event->name.i : 0;
		return;
	}
	uint64_t key = tk_hash_add(tk_hash_pair(event->category.i, event->name.i), event->id.key);
	key = tk_hash_add(key, event->scope.i);
	logged->key = tk_hash_add(key, event->id_is_global ? 0 : event->pid.key) | 1;
}

static void add_flow(struct trace *trace, const struct tk_trace_event *event)
{
	struct tk_field field = {
		.key = tk_intern(trace->profile, "flow"),
		.type = event->phase == 'f' ? TK_FIELD_FLOW_END : TK_FIELD_FLOW,
		.integer = event->id.text.i ? tk_flow_id(tk_string(trace->profile, event->id.text))
					    : event->id.number,
	};
	TK_PUSH(trace->log.fields, field);
}

static void take_marker(struct trace *trace, const struct tk_trace_event *event, int64_t time_ns)
{
	struct tk_logged_marker logged = {
		.marker = {.start_ns = time_ns,
			   .end_ns = TK_NO_TIME,
			   .name = event->name.i ? event->name
						 : tk_intern(trace->profile, "(unnamed)"),
			   .text = text_of(trace, event),
			   .stack = TK_NO_STACK,
			   .category = category_of(trace, event->category)},
		.thread = tk_trace_thread_of(&trace->tracks, event),
	};
	trace->tracks.threads.items[logged.thread].used = true;
	set_phase(&logged, event);
	if (strchr("stf", event->phase))
		add_flow(trace, event);
	tk_marker_log_set_fields(&logged.marker, event->first_field,
				 trace->log.fields.count - event->first_field);
	TK_PUSH(trace->log.markers, logged);
}

// Returns whether the event's fields are still needed. Objects' snapshots, memory dumps and clock
// marks say nothing about time spent.
static bool take_timed(struct trace *trace, const struct tk_trace_event *event)
{
	if (!strchr("BEXiIRbenSTpFstfC", event->phase))
		return false;
	int64_t time_ns = tk_import_ns(event->time_us, TK_NS_PER_US);
	if (time_ns > TK_MAX_TIME_NS ||
	    fabs(event->duration_us) * TK_NS_PER_US > (double)TK_MAX_TIME_NS / 8) {
		trace->profile->quality.lost_markers++;
		tk_profile_warn(trace->profile, "events that have no usable time are left out");
		return false;
	}
	(event->phase == 'C' ? take_counter : take_marker)(trace, event, time_ns);
	return event->phase != 'C';
}

static bool take_event(struct trace *trace, const struct tk_trace_event *event)
{
	const char *name = tk_string(trace->profile, event->name);
	if (event->phase == 'M')
		take_metadata(trace, event, name);
	else if (!tk_trace_cpu_take(&trace->cpu, &trace->tracks, event, name))
		return take_timed(trace, event);
	return false;
}

static void read_events(struct trace *trace, struct tk_json_reader *json)
{
	for (tk_json_read_array(json); tk_json_item(json);) {
		struct tk_trace_event event =
			tk_trace_event_read(json, trace->profile, &trace->log, &trace->cpu.v8);
		if (json->error)
			return;
		trace->events += !!event.phase;
		// Some programs end the list with {}, to avoid a last comma.
		trace->phaseless += !event.phase && (event.name.i || !trace->events);
		if (!event.phase || !take_event(trace, &event))
			trace->log.fields.count = event.first_field;
	}
}

static void read_members(struct trace *trace, struct tk_json_reader *json)
{
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "traceEvents"))
			read_events(trace, json);
		else if (tk_json_is(json, "samples") && tk_json_peek(json) == TK_JSON_ARRAY)
			tk_trace_samples_read(&trace->sample_list, json, &trace->tracks,
					      trace->profile);
		else if (tk_json_is(json, "stackFrames") && tk_json_peek(json) == TK_JSON_OBJECT)
			tk_trace_frames_read(&trace->sample_list, json, trace->profile);
		else
			tk_json_skip(json);
	}
}

static struct tokay_error *build(struct trace *trace)
{
	struct tk_profile *profile = trace->profile;
	struct tk_trace_tracks *tracks = &trace->tracks;
	tk_trace_cpu_claim_threads(&trace->cpu, tracks, profile);
	tk_trace_samples_claim_threads(&trace->sample_list, tracks);
	tk_trace_tracks_add(tracks, profile);
	struct tk_chrome_intervals intervals = {0};
	TK_TRY(tk_trace_cpu_build(&trace->cpu, tracks, &intervals, profile));
	TK_TRY(tk_trace_samples_build(&trace->sample_list, tracks, &intervals, profile));
	tk_chrome_add_values(&intervals, profile);
	for (size_t i = 0; i < profile->threads.count; i++)
		tk_samples_sort(&profile->threads.items[i].samples);
	tk_states_from_categories(profile);

	for (size_t i = 0; i < profile->counters.count; i++)
		profile->counters.items[i].process =
			tracks->processes.items[profile->counters.items[i].process].index;
	for (size_t i = 0; i < trace->log.markers.count; i++)
		trace->log.markers.items[i].thread =
			tracks->threads.items[trace->log.markers.items[i].thread].index;
	size_t unmatched = tk_marker_log_settle(&trace->log, profile);
	if (unmatched)
		tk_profile_warn(profile,
				"%zu of the trace's spans lack a start or an end; they run to "
				"the edge of their thread",
				unmatched);
	return tk_move_to_origin(profile);
}

static struct tokay_error *read_chrome(struct tk_json_reader *json, struct tk_profile *profile)
{
	TK_AUTO(trace) struct trace trace = {profile};
	tk_v8_add_categories(profile);
	if (tk_json_peek(json) == TK_JSON_ARRAY)
		read_events(&trace, json);
	else
		read_members(&trace, json);
	if (trace.events || trace.sample_list.samples.count)
		tk_import_accept_cut(json, profile);
	if (json->error)
		return NULL;
	if (trace.phaseless && !trace.events)
		return tk_error("is a JSON array, but not a Chrome trace: no item has a \"ph\"");
	if (trace.phaseless)
		tk_profile_warn(profile,
				"%zu of the trace's events have no \"ph\", and are left out",
				trace.phaseless);
	profile->quality.lost_markers += trace.phaseless;
	return build(&trace);
}

const struct tk_importer tk_import_chrome = {
	.name = "chrome",
	.json_keys = (const char *const[]){"traceEvents", "stackFrames", "[", NULL},
	.read_json = read_chrome,
};

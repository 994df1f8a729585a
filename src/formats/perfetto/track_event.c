// Turns track events, which the Perfetto SDK and Chrome write, into markers and counter points.
#include <inttypes.h>

#include "base/hash.h"
#include "formats/perfetto/trace.h"

enum {
	// An event with the phases and ids of a Chrome JSON trace.
	LEGACY_NAME_IID = 1,
	LEGACY_PHASE = 2,
	LEGACY_DURATION_US = 3,
	LEGACY_UNSCOPED_ID = 6,
	LEGACY_FLOW_ID = 8,
	LEGACY_LOCAL_ID = 10,
	LEGACY_GLOBAL_ID = 11,
	LEGACY_FLOW_DIRECTION = 13,
	LEGACY_PID = 18,
	LEGACY_TID = 19,
	FLOW_IN = 1,

	TASK_POSTED_FROM = 1,
	LOCATION_FUNCTION = 3,
	LOG_BODY = 2,

	MOST_CATEGORIES = 200, // The rest of the profile's are for its frames.
	LONGEST_KEY_PREFIX = 100,
	NS_PER_US = 1000,
};

struct event {
	struct tk_pf_trace *trace;
	struct tk_pf_sequence *sequence;
	struct tk_logged_marker logged;
	size_t first_field;
	uint64_t type;
	uint64_t track;
	bool has_track;
	tk_string_id category;
	double counter_value;
	struct tk_cursor legacy;
};

void tk_pf_log_marker(struct tk_pf_trace *trace, struct tk_logged_marker logged, size_t first_field)
{
	struct tk_marker *marker = &logged.marker;
	if (marker->start_ns == TK_NO_TIME) {
		trace->profile->quality.lost_markers++;
		trace->log.fields.count = first_field;
		return;
	}
	if (logged.phase == TK_PHASE_END) {
		// An end that finds no start keeps this empty name, and is dropped for it.
		marker->name.i = 0;
		marker->end_ns = marker->start_ns;
		marker->start_ns = TK_NO_TIME;
	} else if (!marker->name.i) {
		marker->name = tk_intern(trace->profile, "(unnamed)");
	}
	tk_marker_log_set_fields(marker, first_field, trace->log.fields.count - first_field);
	TK_PUSH(trace->log.markers, logged);
}

static tk_string_id interned_text(struct event *event, unsigned table, uint64_t iid)
{
	return tk_pf_interned_text(event->trace, event->sequence, table, iid);
}

// False if the part of an annotation is not a plain value.
static bool read_value(struct event *event, const struct tk_proto_field *part, struct tk_field *out)
{
	struct tk_profile *profile = event->trace->profile;
	switch (part->number) {
	case TK_PF_ANNOTATION_BOOL:
		out->text = tk_intern(profile, part->value ? "true" : "false");
		return true;
	case TK_PF_ANNOTATION_TEXT:
	case TK_PF_ANNOTATION_JSON:
		out->text = tk_pf_text(event->trace, part->bytes);
		return true;
	case TK_PF_ANNOTATION_TEXT_IID:
		out->text = interned_text(event, TK_PF_TABLE_ANNOTATION_TEXTS, part->value);
		return true;
	case TK_PF_ANNOTATION_UNSIGNED:
	case TK_PF_ANNOTATION_POINTER:
		if (part->number == TK_PF_ANNOTATION_POINTER || part->value > INT64_MAX) {
			TK_AUTO(free) char *text = tk_format("0x%" PRIx64, part->value);
			out->text = tk_intern(profile, text);
			return true;
		}
		__attribute__((fallthrough));
	case TK_PF_ANNOTATION_SIGNED:
		out->type = TK_FIELD_INTEGER;
		out->integer = (int64_t)part->value;
		return true;
	case TK_PF_ANNOTATION_DOUBLE:
		out->type = TK_FIELD_NUMBER;
		out->number = tk_proto_as_double(part->value);
		return isfinite(out->number);
	default:
		return false;
	}
}

// Gives the annotation's name, and its value if that is a plain one, as the result says.
static bool read_annotation(struct event *event, struct tk_cursor message, struct tk_field *out)
{
	bool plain = false;
	*out = (struct tk_field){.type = TK_FIELD_TEXT};
	TK_PROTO_EACH(part, message, &event->trace->fault) {
		if (part.number == TK_PF_ANNOTATION_NAME)
			out->key = tk_pf_text(event->trace, part.bytes);
		else if (part.number == TK_PF_ANNOTATION_NAME_IID)
			out->key = interned_text(event, TK_PF_TABLE_ANNOTATION_NAMES, part.value);
		else if (!plain)
			plain = read_value(event, &part, out);
	}
	return plain;
}

// A dictionary's members become the fields "key.member". Arrays and deeper levels are left out.
static void add_annotation(struct event *event, struct tk_cursor message)
{
	struct tk_pf_trace *trace = event->trace;
	struct tk_profile *profile = trace->profile;
	struct tk_field field, member;
	if (read_annotation(event, message, &field)) {
		if (field.type == TK_FIELD_TEXT && !strcmp(tk_string(profile, field.key), "text"))
			event->logged.marker.text = field.text;
		else
			TK_PUSH(trace->log.fields, field);
		return;
	}
	TK_PROTO_EACH(part, message, &trace->fault) {
		if (part.number != TK_PF_ANNOTATION_MEMBER ||
		    !read_annotation(event, part.bytes, &member))
			continue;
		TK_AUTO(free)
		char *key =
			tk_format("%.*s.%.*s", LONGEST_KEY_PREFIX, tk_string(profile, field.key),
				  LONGEST_KEY_PREFIX, tk_string(profile, member.key));
		member.key = tk_intern(profile, key);
		TK_PUSH(trace->log.fields, member);
	}
}

static void add_flow(struct tk_pf_trace *trace, uint64_t id, bool ends)
{
	TK_PUSH(trace->log.fields, {.key = tk_intern(trace->profile, "flow"),
				    .type = ends ? TK_FIELD_FLOW_END : TK_FIELD_FLOW,
				    .integer = (int64_t)id});
}

static void add_flows(struct tk_pf_trace *trace, struct tk_proto_field field)
{
	bool fixed = field.number == TK_PF_EVENT_FLOW || field.number == TK_PF_EVENT_FLOW_END;
	bool ends =
		field.number == TK_PF_EVENT_FLOW_END || field.number == TK_PF_EVENT_OLD_FLOW_END;
	for (uint64_t id; fixed ? tk_proto_next_fixed64(&field.bytes, &trace->fault, &id)
				: tk_proto_next_varint(&field.bytes, &trace->fault, &id);)
		add_flow(trace, id, ends);
}

// The function that posted one of Chrome's tasks.
static tk_string_id poster_of(struct event *event, struct tk_cursor task)
{
	struct tk_pf_trace *trace = event->trace;
	struct tk_pf_interned *row = tk_pf_interned(event->sequence, TK_PF_TABLE_SOURCE_LOCATIONS,
						    tk_pf_get(trace, task, TASK_POSTED_FROM).value);
	if (row && row->made == TK_NONE)
		row->made =
			tk_pf_text(trace, tk_pf_get(trace, row->message, LOCATION_FUNCTION).bytes)
				.i;
	return (tk_string_id){row ? row->made : 0};
}

static void set_monotonic_time(struct event *event, uint64_t time_us)
{
	event->logged.marker.start_ns = tk_pf_clocks_convert(&event->trace->clocks, 0,
							     TK_PF_MONOTONIC, time_us * NS_PER_US);
}

static void read_field(struct event *event, struct tk_proto_field field)
{
	struct tk_pf_trace *trace = event->trace;
	struct tk_marker *marker = &event->logged.marker;
	switch (field.number) {
	case TK_PF_EVENT_DELTA_US:
		set_monotonic_time(event, event->sequence->monotonic_us += field.value);
		break;
	case TK_PF_EVENT_ABSOLUTE_US:
		set_monotonic_time(event, field.value);
		break;
	case TK_PF_EVENT_TYPE:
		event->type = field.value;
		break;
	case TK_PF_EVENT_TRACK:
		event->track = field.value;
		event->has_track = true;
		break;
	case TK_PF_EVENT_NAME:
		marker->name = tk_pf_text(trace, field.bytes);
		break;
	case TK_PF_EVENT_NAME_IID:
		marker->name = interned_text(event, TK_PF_TABLE_EVENT_NAMES, field.value);
		break;
	case TK_PF_EVENT_CATEGORY:
		event->category = tk_pf_text(trace, field.bytes);
		break;
	case TK_PF_EVENT_CATEGORY_IID:
		event->category =
			interned_text(event, TK_PF_TABLE_CATEGORIES, tk_cursor_uleb(&field.bytes));
		break;
	case TK_PF_EVENT_ANNOTATION:
		add_annotation(event, field.bytes);
		break;
	case TK_PF_EVENT_TASK:
		marker->text = poster_of(event, field.bytes);
		break;
	case TK_PF_EVENT_LOG:
		marker->text = interned_text(event, TK_PF_TABLE_LOG_BODIES,
					     tk_pf_get(trace, field.bytes, LOG_BODY).value);
		break;
	case TK_PF_EVENT_COUNTER:
		event->counter_value = (double)(int64_t)field.value;
		break;
	case TK_PF_EVENT_DOUBLE_COUNTER:
		event->counter_value = tk_proto_as_double(field.value);
		break;
	case TK_PF_EVENT_FLOW:
	case TK_PF_EVENT_FLOW_END:
	case TK_PF_EVENT_OLD_FLOW:
	case TK_PF_EVENT_OLD_FLOW_END:
		add_flows(trace, field);
		break;
	case TK_PF_EVENT_CALLSTACK:
		marker->stack = tk_pf_inline_stack(trace, field.bytes);
		break;
	case TK_PF_EVENT_CALLSTACK_IID:
		marker->stack = tk_pf_interned_stack(trace, event->sequence, field.value);
		break;
	case TK_PF_EVENT_LEGACY:
		event->legacy = field.bytes;
		break;
	default:
		break;
	}
}

static uint8_t category_of(struct tk_pf_trace *trace, tk_string_id name)
{
	uint32_t *category = tk_map_slot(&trace->category_by_name, name.i);
	if (*category == TK_NONE)
		*category = name.i && trace->profile->categories.count < MOST_CATEGORIES
				    ? tk_profile_category(trace->profile,
							  tk_string(trace->profile, name), "grey")
				    : TK_NO_CATEGORY;
	return (uint8_t)*category;
}

// Slices nest on their track, so the track is the key on which a start and its end meet.
static void place_on_track(struct event *event)
{
	struct tk_pf_sequence *sequence = event->sequence;
	uint64_t uuid = event->has_track ? event->track : sequence->default_track;
	if (uuid || (event->has_track && !event->legacy.at) || !sequence->has_thread) {
		event->logged.thread = tk_pf_thread_of_track(event->trace, uuid);
		event->logged.key = tk_hash_u64(uuid) | 1;
	} else {
		event->logged.thread = tk_pf_thread(event->trace, sequence->pid, sequence->tid);
		event->logged.key = tk_hash_pair(event->logged.thread, 1) | 1;
	}
}

static int32_t pid_of(const struct tk_profile *profile, uint32_t thread)
{
	return (int32_t)profile->processes.items[profile->threads.items[thread].process].pid;
}

// Each numeric argument is a series.
static void add_legacy_counter(struct event *event)
{
	struct tk_pf_trace *trace = event->trace;
	struct tk_profile *profile = trace->profile;
	for (size_t i = event->first_field; i < trace->log.fields.count; i++) {
		const struct tk_field *field = &trace->log.fields.items[i];
		if (field->type != TK_FIELD_INTEGER && field->type != TK_FIELD_NUMBER)
			continue;
		const char *series = tk_string(profile, field->key);
		bool plain = !strcmp(series, "value");
		TK_AUTO(free)
		char *name =
			tk_format("%.200s%s%.200s", tk_string(profile, event->logged.marker.name),
				  plain ? "" : " ", plain ? "" : series);
		tk_pf_count(trace, pid_of(profile, event->logged.thread), name, "count",
			    (struct tk_counter_point){event->logged.marker.start_ns,
						      tk_field_number(field)});
	}
}

static void move_to_named_thread(struct event *event)
{
	struct tk_pf_trace *trace = event->trace;
	struct tk_proto_field pid = tk_pf_get(trace, event->legacy, LEGACY_PID);
	struct tk_proto_field tid = tk_pf_get(trace, event->legacy, LEGACY_TID);
	if (!pid.number && !tid.number)
		return;
	int32_t process =
		pid.number ? (int32_t)pid.value : pid_of(trace->profile, event->logged.thread);
	event->logged.thread = tid.number && (int32_t)tid.value != -1
				       ? tk_pf_thread(trace, process, (int32_t)tid.value)
				       : tk_pf_named_thread(trace, process, (tk_string_id){0});
	event->logged.key = tk_hash_pair(event->logged.thread, 1) | 1;
}

// Returns whether the event is a marker.
static bool read_legacy(struct event *event)
{
	struct tk_pf_trace *trace = event->trace;
	struct tk_logged_marker *logged = &event->logged;
	struct tk_proto_numbers legacy = tk_proto_numbers_in(event->legacy, &trace->fault);
	char phase = (char)legacy.of[LEGACY_PHASE];
	uint64_t id = legacy.of[LEGACY_UNSCOPED_ID] | legacy.of[LEGACY_LOCAL_ID] |
		      legacy.of[LEGACY_GLOBAL_ID];
	if (!logged->marker.name.i)
		logged->marker.name =
			interned_text(event, TK_PF_TABLE_EVENT_NAMES, legacy.of[LEGACY_NAME_IID]);
	move_to_named_thread(event);
	if (legacy.of[LEGACY_FLOW_DIRECTION])
		add_flow(trace, legacy.of[LEGACY_FLOW_ID],
			 legacy.of[LEGACY_FLOW_DIRECTION] == FLOW_IN);
	if (!phase)
		return event->type;

	if (strchr("stf", phase))
		add_flow(trace, id, phase == 'f');
	if (strchr("beSF", phase)) {
		uint32_t scope = legacy.of[LEGACY_LOCAL_ID]
					 ? (uint32_t)pid_of(trace->profile, logged->thread)
					 : 0;
		logged->key = tk_hash_add(tk_hash_pair(event->category.i, scope), id) | 1;
	}
	logged->phase = strchr("BbS", phase)   ? TK_PHASE_START
			: strchr("EeF", phase) ? TK_PHASE_END
			: phase == 'X'         ? TK_PHASE_INTERVAL
					       : TK_PHASE_INSTANT;
	if (phase == 'X' && logged->marker.start_ns != TK_NO_TIME)
		logged->marker.end_ns =
			logged->marker.start_ns +
			tk_import_ns((double)(int64_t)legacy.of[LEGACY_DURATION_US], NS_PER_US);
	if (phase == 'C')
		add_legacy_counter(event);
	if (phase == 'P')
		tk_profile_warn(trace->profile, "V8's samples are left out; they are read from a "
						"trace that is saved as JSON");
	// The other phases are metadata, and snapshots of objects and memory.
	return strchr("BEXiIRbenSTpFstf", phase);
}

// Returns whether the event is a marker.
static bool take_event(struct event *event)
{
	struct tk_pf_trace *trace = event->trace;
	if (event->type == TK_PF_TYPE_COUNTER) {
		struct tk_counter_point point = {event->logged.marker.start_ns,
						 event->counter_value};
		uint64_t uuid = event->has_track ? event->track : event->sequence->default_track;
		trace->profile->quality.lost_markers +=
			!tk_pf_count_on_track(trace, event->sequence, uuid, point);
		return false;
	}
	place_on_track(event);
	event->logged.phase = event->type == TK_PF_TYPE_BEGIN ? TK_PHASE_START
			      : event->type == TK_PF_TYPE_END ? TK_PHASE_END
							      : TK_PHASE_INSTANT;
	event->logged.marker.category = category_of(trace, event->category);
	return event->legacy.at ? read_legacy(event) : event->type;
}

void tk_pf_read_track_event(struct tk_pf_trace *trace, const struct tk_pf_packet *packet)
{
	struct event event = {
		trace,
		packet->sequence,
		{.marker = {.start_ns = packet->time_ns,
			    .end_ns = TK_NO_TIME,
			    .stack = TK_NO_STACK}},
		trace->log.fields.count,
	};
	TK_PROTO_EACH(field, packet->data, &trace->fault)
		read_field(&event, field);
	if (take_event(&event))
		tk_pf_log_marker(trace, event.logged, event.first_field);
	else
		trace->log.fields.count = event.first_field;
}

// Reads one event of a Chrome trace.
#include "formats/chrome/event.h"

#include "base/hash.h"

struct reader {
	struct tk_json_reader *json;
	struct tk_profile *profile;
	struct tk_marker_log *log;
	struct tk_v8_data *v8;
};

// After a text that is no number, `json` still has it.
double tk_trace_read_number(struct tk_json_reader *json)
{
	if (tk_json_peek(json) != TK_JSON_STRING) {
		double number = tk_json_numeric(json);
		json->length = 0;
		return number;
	}
	tk_json_read_string(json);
	char text[32] = "", *end;
	memcpy(text, json->text, json->length < sizeof text ? json->length : 0);
	double number = strtod(text, &end);
	return end > text && !*end && !strpbrk(text, "xX") ? number : NAN;
}

struct tk_trace_id tk_trace_read_id(struct tk_json_reader *json, struct tk_profile *profile)
{
	double number = tk_trace_read_number(json);
	if (fabs(number) < 0x1p63)
		return (struct tk_trace_id){(uint64_t)(int64_t)number, (int64_t)number};
	if (!json->length)
		return (struct tk_trace_id){0};
	return (struct tk_trace_id){
		.key = tk_hash_bytes(json->text, json->length),
		.text = tk_strings_intern(&profile->strings, json->text, json->length),
	};
}

static tk_string_id read_text(const struct reader *reader)
{
	if (tk_json_peek(reader->json) == TK_JSON_STRING)
		return tk_import_string(reader->json, reader->profile);
	tk_json_skip(reader->json);
	return (tk_string_id){0};
}

static char read_phase(const struct reader *reader)
{
	tk_string_id text = read_text(reader);
	return *tk_string(reader->profile, text);
}

static void read_argument(const struct reader *reader)
{
	struct tk_json_reader *json = reader->json;
	// Screenshots and dumps of state are most of some traces' bytes.
	if (tk_json_is(json, "snapshot") || tk_json_is(json, "dumps"))
		tk_json_skip(json);
	else
		tk_marker_log_read_field(
			reader->log, json, reader->profile,
			tk_strings_intern(&reader->profile->strings, json->text, json->length));
}

static void read_cpu_profile(const struct reader *reader)
{
	for (tk_json_read_object(reader->json); tk_json_key(reader->json);)
		if (!tk_v8_read_member(reader->v8, reader->json, reader->profile))
			tk_json_skip(reader->json);
}

// It stays an argument too. NaN if it is no number.
static double read_number_argument(const struct reader *reader)
{
	size_t before = reader->log->fields.count;
	read_argument(reader);
	return reader->log->fields.count > before
		       ? tk_field_number(&reader->log->fields.items[before])
		       : NAN;
}

// Chrome keeps most arguments one level down, under "data".
static void read_data(const struct reader *reader)
{
	struct tk_json_reader *json = reader->json;
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "cpuProfile"))
			read_cpu_profile(reader);
		else if (tk_json_is(json, "timeDeltas"))
			tk_v8_read_member(reader->v8, json, reader->profile);
		else if (tk_json_is(json, "startTime"))
			reader->v8->start_us = read_number_argument(reader);
		else if (tk_json_is(json, "endTime"))
			reader->v8->end_us = read_number_argument(reader);
		else
			read_argument(reader);
	}
}

static void read_arguments(const struct reader *reader)
{
	struct tk_json_reader *json = reader->json;
	if (tk_json_peek(json) != TK_JSON_OBJECT) {
		tk_json_skip(json);
		return;
	}
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "startTime"))
			reader->v8->start_us = read_number_argument(reader);
		else if (!tk_json_is(json, "data"))
			read_argument(reader);
		else if (tk_json_peek(json) == TK_JSON_OBJECT)
			read_data(reader);
		else
			tk_marker_log_read_field(reader->log, json, reader->profile,
						 tk_intern(reader->profile, "data"));
	}
}

static void read_scoped_id(const struct reader *reader, struct tk_trace_event *event)
{
	for (tk_json_read_object(reader->json); tk_json_key(reader->json);) {
		event->id_is_global = tk_json_is(reader->json, "global");
		event->id = tk_trace_read_id(reader->json, reader->profile);
	}
}

static void read_member(const struct reader *reader, struct tk_trace_event *event)
{
	struct tk_json_reader *json = reader->json;
	if (tk_json_is(json, "ph"))
		event->phase = read_phase(reader);
	else if (tk_json_is(json, "name"))
		event->name = read_text(reader);
	else if (tk_json_is(json, "cat"))
		event->category = read_text(reader);
	else if (tk_json_is(json, "pid"))
		event->pid = tk_trace_read_id(reader->json, reader->profile);
	else if (tk_json_is(json, "tid"))
		event->tid = tk_trace_read_id(reader->json, reader->profile);
	else if (tk_json_is(json, "id"))
		event->id = tk_trace_read_id(reader->json, reader->profile);
	else if (tk_json_is(json, "id2"))
		read_scoped_id(reader, event);
	else if (tk_json_is(json, "scope"))
		event->scope = read_text(reader);
	else if (tk_json_is(json, "ts"))
		event->time_us = tk_trace_read_number(json);
	else if (tk_json_is(json, "dur"))
		event->duration_us = tk_trace_read_number(json);
	else if (tk_json_is(json, "args"))
		read_arguments(reader);
	else
		tk_json_skip(json);
}

struct tk_trace_event tk_trace_event_read(struct tk_json_reader *json, struct tk_profile *profile,
					  struct tk_marker_log *log, struct tk_v8_data *v8)
{
	struct reader reader = {json, profile, log, v8};
	struct tk_trace_event event = {
		.time_us = NAN,
		.duration_us = NAN,
		.first_field = log->fields.count,
		.cpu.from = tk_v8_mark(v8),
	};
	v8->start_us = v8->end_us = NAN;
	for (tk_json_read_object(json); tk_json_key(json);)
		read_member(&reader, &event);
	event.cpu.to = tk_v8_mark(v8);
	return event;
}

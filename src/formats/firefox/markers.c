// Builds a thread's markers from a Firefox file.
#include "formats/firefox/markers.h"

#include "base/hash.h"

struct times {
	double phase;
	double start_ms;
	double end_ms;
};

static const struct tk_field *field_named(struct tk_fx_file *file, const struct tk_marker *marker,
					  const char *key)
{
	return tk_marker_log_field(&file->log, marker, tk_intern(file->profile, key));
}

static bool field_is(struct tk_fx_file *file, const struct tk_marker *marker, const char *key,
		     const char *text)
{
	const struct tk_field *field = field_named(file, marker, key);
	return field && field->type == TK_FIELD_TEXT &&
	       !strcmp(tk_string(file->profile, field->text), text);
}

// Before Gecko version 20 a marker had one time, and its payload said the rest.
static struct times times_from_payload(struct tk_fx_file *file, const struct tk_marker *marker,
				       double time_ms)
{
	if (field_is(file, marker, "interval", "start"))
		return (struct times){TK_PHASE_START, time_ms, NAN};
	if (field_is(file, marker, "interval", "end"))
		return (struct times){TK_PHASE_END, NAN, time_ms};
	double start_ms = tk_field_number(field_named(file, marker, "startTime"));
	double end_ms = tk_field_number(field_named(file, marker, "endTime"));
	if (start_ms < end_ms)
		return (struct times){TK_PHASE_INTERVAL, start_ms, end_ms};
	return (struct times){TK_PHASE_INSTANT, time_ms, NAN};
}

static bool set_times(struct tk_logged_marker *logged, struct times times, int64_t shift_ns)
{
	uint32_t phase = tk_import_index(times.phase, TK_PHASE_END + 1);
	bool starts = phase != TK_PHASE_END;
	bool ends = phase == TK_PHASE_INTERVAL || phase == TK_PHASE_END;
	int64_t start_ns = starts ? tk_import_ns(times.start_ms, TK_NS_PER_MS) : 0;
	int64_t end_ns = ends ? tk_import_ns(times.end_ms, TK_NS_PER_MS) : 0;
	logged->phase = (enum tk_marker_phase)phase;
	logged->marker.start_ns = starts ? start_ns + shift_ns : TK_NO_TIME;
	logged->marker.end_ns = ends ? end_ns + shift_ns : TK_NO_TIME;
	return phase != TK_NONE && start_ns <= TK_MAX_TIME_NS && end_ns <= TK_MAX_TIME_NS;
}

// A request is two intervals: until it is sent, and until its answer.
static void split_request(struct tk_fx_file *file, struct tk_logged_marker *logged)
{
	const struct tk_field *id = field_named(file, &logged->marker, "id");
	if (!id || id->type != TK_FIELD_INTEGER || logged->phase != TK_PHASE_INTERVAL)
		return;
	bool is_start = field_is(file, &logged->marker, "status", "STATUS_START");
	logged->phase = is_start ? TK_PHASE_START : TK_PHASE_END;
	logged->key = tk_hash_add(tk_hash_u64(logged->thread + 1), (uint64_t)id->integer) | 1;
}

static struct tk_fx_payload take_payload(struct tk_fx_file *file, double number)
{
	uint32_t row = tk_import_index(number, file->payloads.count);
	struct tk_fx_payload payload = {.stack = TK_NONE};
	if (row != TK_NONE) {
		struct tk_fx_payload empty = payload;
		payload = file->payloads.items[row];
		file->payloads.items[row] = empty;
	}
	return payload;
}

static struct tokay_error *add_marker(struct tk_fx_file *file, struct tk_fx_schemas *schemas,
				      const struct tk_fx_thread *thread, struct tk_fx_place place,
				      size_t row)
{
	const struct tk_table *table = &thread->markers;
	const char *name =
		tk_fx_string(file, &thread->code, tk_table_cell(table, TK_FX_MARKER_NAME, row));
	if (!name)
		return tk_error("marker %zu has a name that is not in the string table", row);
	struct tk_fx_payload payload =
		take_payload(file, tk_table_cell(table, TK_FX_MARKER_DATA, row));
	struct tk_logged_marker logged = {
		.marker.name = tk_intern(file->profile, name),
		.marker.category =
			tk_fx_category(file, tk_table_cell(table, TK_FX_MARKER_CATEGORY, row)),
		.marker.stack.i = payload.stack < place.stacks->stack_count
					  ? place.stacks->first_stack + payload.stack
					  : TK_NONE,
		.thread = place.thread,
	};
	tk_marker_log_set_fields(&logged.marker, payload.first_field, payload.field_count);
	logged.key = (uint64_t)place.thread << 33 | ((uint64_t)logged.marker.name.i + 1) << 1;

	struct times times = {tk_table_cell(table, TK_FX_MARKER_PHASE, row),
			      tk_table_cell(table, TK_FX_MARKER_START, row),
			      tk_table_cell(table, TK_FX_MARKER_END, row)};
	if (tk_table_column(table, TK_FX_MARKER_TIME))
		times = times_from_payload(file, &logged.marker,
					   tk_table_cell(table, TK_FX_MARKER_TIME, row));
	if (!set_times(&logged, times, place.shift_ns)) {
		file->profile->quality.lost_markers++;
		tk_profile_warn(file->profile, "markers that have no usable time are left out");
		return NULL;
	}
	if (!strcmp(tk_string(file->profile, payload.type), "Network"))
		split_request(file, &logged);
	tk_fx_schemas_apply(schemas, file, &thread->code, payload.type, &logged.marker);
	tk_fx_shift_time_fields(schemas, file, payload.type, &logged.marker, place.shift_ns);
	TK_PUSH(file->log.markers, logged);
	return NULL;
}

static void add_janks(struct tk_fx_file *file, const struct tk_fx_thread *thread,
		      struct tk_fx_place place)
{
	for (size_t i = 0; i < thread->janks.count; i++) {
		struct tk_fx_jank jank = thread->janks.items[i];
		struct tk_logged_marker logged = {
			.marker.name = tk_intern(file->profile, TK_JANK_NAME),
			.marker.kind = TK_MARKER_JANK,
			.marker.category = TK_NO_CATEGORY,
			.marker.stack = TK_NO_STACK,
			.thread = place.thread,
		};
		struct times times = {TK_PHASE_INTERVAL, jank.end_ms - jank.delay_ms, jank.end_ms};
		if (set_times(&logged, times, place.shift_ns))
			TK_PUSH(file->log.markers, logged);
	}
}

struct tokay_error *tk_fx_build_markers(struct tk_fx_file *file, struct tk_fx_schemas *schemas,
					const struct tk_fx_thread *thread, struct tk_fx_place place)
{
	add_janks(file, thread, place);
	// DevTools shifted the times of its samples, but not of its markers, and did not save the
	// shift.
	if (file->from_devtools && thread->markers.rows) {
		file->profile->quality.lost_markers += thread->markers.rows;
		tk_profile_warn(file->profile, "the markers of a DevTools recording are left out: "
					       "they are not on its samples' clock");
		return NULL;
	}
	for (size_t row = 0; row < thread->markers.rows; row++)
		TK_TRY(add_marker(file, schemas, thread, place, row));
	return NULL;
}

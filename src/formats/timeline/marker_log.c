// Collects markers, and joins their starts and ends.
#include "formats/timeline/marker_log.h"

#include "base/hash.h"
#include "base/map.h"

void tk_marker_log_release(struct tk_marker_log *log)
{
	TK_CLEAR(log->markers);
	TK_CLEAR(log->fields);
}

void tk_marker_log_set_fields(struct tk_marker *marker, size_t first, size_t count)
{
	if (first + count >= TK_NONE)
		tk_out_of_memory();
	marker->first_field = (uint32_t)first;
	marker->field_count = (uint16_t)TK_MIN(count, (size_t)TK_MAX_MARKER_FIELDS);
}

static void read_plain_field(struct tk_marker_log *log, struct tk_json_reader *json,
			     struct tk_profile *profile, tk_string_id key)
{
	struct tk_field field = {.key = key, .type = TK_FIELD_TEXT};
	enum tk_json_type type = tk_json_peek(json);
	if (type == TK_JSON_STRING) {
		field.text = tk_import_string(json, profile);
	} else if (type == TK_JSON_BOOL) {
		field.text = tk_intern(profile, tk_json_read_bool(json) ? "true" : "false");
	} else {
		double number = tk_json_numeric(json);
		if (!isfinite(number))
			return;
		bool whole = fabs(number) < 0x1p63 && number == floor(number);
		field.type = whole ? TK_FIELD_INTEGER : TK_FIELD_NUMBER;
		if (whole)
			field.integer = (int64_t)number;
		else
			field.number = number;
	}
	TK_PUSH(log->fields, field);
}

void tk_marker_log_read_field(struct tk_marker_log *log, struct tk_json_reader *json,
			      struct tk_profile *profile, tk_string_id key)
{
	enum {
		LONGEST_PREFIX = 100
	};
	if (tk_json_peek(json) != TK_JSON_OBJECT) {
		read_plain_field(log, json, profile, key);
		return;
	}
	TK_AUTO(buffer) struct tk_buffer name = {0};
	const char *prefix = tk_string(profile, key);
	for (tk_json_read_object(json); tk_json_key(json);) {
		name.size = 0;
		tk_buffer_put(&name, prefix, strnlen(prefix, LONGEST_PREFIX));
		tk_buffer_byte(&name, '.');
		tk_buffer_put(&name, json->text, json->length);
		read_plain_field(log, json, profile, tk_intern(profile, tk_buffer_string(&name)));
	}
}

const struct tk_field *tk_marker_log_field(const struct tk_marker_log *log,
					   const struct tk_marker *marker, tk_string_id key)
{
	for (size_t i = 0; i < marker->field_count; i++)
		if (log->fields.items[marker->first_field + i].key.i == key.i)
			return &log->fields.items[marker->first_field + i];
	return NULL;
}

double tk_field_number(const struct tk_field *field)
{
	if (!field || field->type <= TK_FIELD_PATH)
		return NAN;
	return field->type == TK_FIELD_NUMBER ? field->number : (double)field->integer;
}

int64_t tk_flow_id(const char *text)
{
	char *end;
	uint64_t id = strtoull(text, &end, 16);
	return (int64_t)(*end || id == UINT64_MAX ? tk_hash_bytes(text, strlen(text)) >> 11 : id);
}

struct half {
	int64_t time_ns;
	uint32_t row;
	uint32_t below;        // The open start of the same key before this one.
	uint32_t nested_below; // The same, among the thread's starts that nest.
	bool open;
};

struct edges {
	int64_t first_ns;
	int64_t last_ns;
	uint32_t nested_top;
};

struct joiner {
	struct tk_marker_log *log;
	struct tk_profile *profile;
	TK_ARRAY(struct half) halves;
	struct edges *threads;
	struct tk_map top_by_key;
};

static void widen(struct edges *edges, int64_t time_ns)
{
	if (time_ns == TK_NO_TIME)
		return;
	edges->first_ns = TK_MIN(edges->first_ns, time_ns);
	edges->last_ns = TK_MAX(edges->last_ns, time_ns);
}

static struct edges *find_edges(const struct tk_marker_log *log, const struct tk_profile *profile)
{
	struct edges *edges = TK_NEW(struct edges, profile->threads.count);
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		edges[i] = (struct edges){INT64_MAX, INT64_MIN, TK_NONE};
		if (samples->count) {
			widen(&edges[i], samples->start_ns[0]);
			widen(&edges[i], samples->start_ns[samples->count - 1]);
		}
	}
	for (size_t i = 0; i < log->markers.count; i++) {
		const struct tk_logged_marker *logged = &log->markers.items[i];
		widen(&edges[logged->thread], logged->marker.start_ns);
		widen(&edges[logged->thread], logged->marker.end_ns);
	}
	return edges;
}

// Where both halves have a field, the end's is the later word.
static void emit(struct joiner *joiner, const struct tk_logged_marker *logged,
		 const struct tk_marker *end)
{
	struct tk_thread *thread = &joiner->profile->threads.items[logged->thread];
	const tk_field_array *fields = &joiner->log->fields;
	struct tk_marker marker = logged->marker;
	marker.first_field = (uint32_t)thread->fields.count;
	for (size_t i = 0; i < logged->marker.field_count; i++) {
		struct tk_field field = fields->items[logged->marker.first_field + i];
		if (!end || !tk_marker_log_field(joiner->log, end, field.key))
			TK_PUSH(thread->fields, field);
	}
	if (end) {
		for (size_t i = 0; i < end->field_count; i++)
			TK_PUSH(thread->fields, fields->items[end->first_field + i]);
		marker.end_ns = end->end_ns;
		marker.text = end->text.i ? end->text : marker.text;
		marker.stack = marker.stack.i == TK_NONE ? end->stack : marker.stack;
	}
	marker.field_count = (uint16_t)(thread->fields.count - marker.first_field);
	if (marker.end_ns != TK_NO_TIME)
		marker.end_ns = TK_MAX(marker.end_ns, marker.start_ns);
	TK_PUSH(thread->markers, marker);
}

static void open_half(struct joiner *joiner, uint32_t at, const struct tk_logged_marker *start)
{
	struct half *half = &joiner->halves.items[at];
	uint32_t *top = tk_map_slot(&joiner->top_by_key, start->key);
	half->open = true;
	half->below = *top;
	*top = at;
	if (start->nests) {
		half->nested_below = joiner->threads[start->thread].nested_top;
		joiner->threads[start->thread].nested_top = at;
	}
}

// A start is in two lists, so either may hold some that were closed through the other.
static const struct tk_logged_marker *close_half(struct joiner *joiner,
						 const struct tk_logged_marker *end)
{
	uint32_t *top = end->key ? tk_map_slot(&joiner->top_by_key, end->key)
				 : &joiner->threads[end->thread].nested_top;
	while (*top != TK_NONE) {
		struct half *half = &joiner->halves.items[*top];
		*top = end->key ? half->below : half->nested_below;
		if (half->open) {
			half->open = false;
			return &joiner->log->markers.items[half->row];
		}
	}
	return NULL;
}

static int compare_halves(const void *a, const void *b)
{
	const struct half *x = a, *y = b;
	if (x->time_ns != y->time_ns)
		return x->time_ns < y->time_ns ? -1 : 1;
	return (x->row > y->row) - (x->row < y->row);
}

static size_t join_halves(struct joiner *joiner)
{
	size_t unmatched = 0;
	qsort(joiner->halves.items, joiner->halves.count, sizeof(struct half), compare_halves);
	for (uint32_t at = 0; at < joiner->halves.count; at++) {
		struct tk_logged_marker *logged =
			&joiner->log->markers.items[joiner->halves.items[at].row];
		if (logged->phase == TK_PHASE_START) {
			open_half(joiner, at, logged);
			continue;
		}
		const struct tk_logged_marker *start = close_half(joiner, logged);
		if (!start && logged->marker.start_ns == TK_NO_TIME) {
			logged->marker.start_ns = joiner->threads[logged->thread].first_ns;
			unmatched++;
		}
		emit(joiner, start ? start : logged, start ? &logged->marker : NULL);
	}
	for (size_t at = 0; at < joiner->halves.count; at++) {
		struct tk_logged_marker *logged =
			&joiner->log->markers.items[joiner->halves.items[at].row];
		if (joiner->halves.items[at].open) {
			logged->marker.end_ns = joiner->threads[logged->thread].last_ns;
			emit(joiner, logged, NULL);
			unmatched++;
		}
	}
	return unmatched;
}

size_t tk_marker_log_settle(struct tk_marker_log *log, struct tk_profile *profile)
{
	struct joiner joiner = {
		.log = log, .profile = profile, .threads = find_edges(log, profile)};
	for (uint32_t row = 0; row < log->markers.count; row++) {
		const struct tk_logged_marker *logged = &log->markers.items[row];
		if (logged->phase == TK_PHASE_START)
			TK_PUSH(joiner.halves, {.time_ns = logged->marker.start_ns, .row = row});
		else if (logged->phase == TK_PHASE_END)
			TK_PUSH(joiner.halves, {.time_ns = logged->marker.end_ns, .row = row});
		else
			emit(&joiner, logged, NULL);
	}
	size_t unmatched = joiner.halves.count ? join_halves(&joiner) : 0;
	free(joiner.halves.items);
	free(joiner.threads);
	tk_map_release(&joiner.top_by_key);
	tk_marker_log_release(log);
	return unmatched;
}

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

// The start or the end of a marker.
struct half {
	int64_t time_ns;
	uint32_t row;
	uint32_t below;        // The open start of the same key before this one.
	uint32_t nested_below; // The same, among the thread's starts that nest.
	bool open;
	bool done; // It has been opened, or has closed a start.
};

struct thread_state {
	int64_t first_ns;
	int64_t last_ns;
	uint32_t nested_top;
	int64_t last_half_ns;
	bool unsorted;      // The file does not have its starts and ends in order of time.
	int64_t spare_ends; // How many more ends than starts it has.
};

struct joiner {
	struct tk_marker_log *log;
	struct tk_profile *profile;
	TK_ARRAY(struct half) halves;
	struct thread_state *threads;
	struct tk_map top_by_key;
	size_t unmatched;
};

static void widen(struct thread_state *edges, int64_t time_ns)
{
	if (time_ns == TK_NO_TIME)
		return;
	edges->first_ns = TK_MIN(edges->first_ns, time_ns);
	edges->last_ns = TK_MAX(edges->last_ns, time_ns);
}

static struct thread_state *find_edges(const struct tk_marker_log *log,
				       const struct tk_profile *profile)
{
	struct thread_state *edges = TK_NEW(struct thread_state, profile->threads.count);
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		edges[i] = (struct thread_state){INT64_MAX, INT64_MIN, TK_NONE, INT64_MIN};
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

// Where both halves have a field, that of the end is kept.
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

static struct tk_logged_marker *logged_at(const struct joiner *joiner, uint32_t at)
{
	return &joiner->log->markers.items[joiner->halves.items[at].row];
}

// An end that finds no open start is left for later, unless this is its last chance.
static void pair(struct joiner *joiner, uint32_t at, bool last_chance)
{
	struct tk_logged_marker *logged = logged_at(joiner, at);
	if (logged->phase == TK_PHASE_START) {
		open_half(joiner, at, logged);
		joiner->halves.items[at].done = true;
		return;
	}
	const struct tk_logged_marker *start = close_half(joiner, logged);
	if (!start && !last_chance)
		return;
	if (!start && logged->marker.start_ns == TK_NO_TIME) {
		logged->marker.start_ns = joiner->threads[logged->thread].first_ns;
		joiner->unmatched++;
	}
	joiner->threads[logged->thread].spare_ends -= !start;
	emit(joiner, start ? start : logged, start ? &logged->marker : NULL);
	joiner->halves.items[at].done = true;
}

// Of halves at one time, the file's order is trusted only on a thread that it has in order of time.
// Elsewhere, ends first close what is open. An end that finds nothing open then waits for a start
// at the same time, with which it makes an empty span.
static void pair_at_one_time(struct joiner *joiner, uint32_t first, uint32_t end)
{
	for (uint32_t at = first; at < end; at++) {
		const struct tk_logged_marker *logged = logged_at(joiner, at);
		const struct thread_state *thread = &joiner->threads[logged->thread];
		if (logged->phase == TK_PHASE_END || !thread->unsorted)
			pair(joiner, at, !thread->unsorted && thread->spare_ends > 0);
	}
	for (enum tk_marker_phase phase = TK_PHASE_START; phase <= TK_PHASE_END; phase++)
		for (uint32_t at = first; at < end; at++)
			if (!joiner->halves.items[at].done && logged_at(joiner, at)->phase == phase)
				pair(joiner, at, true);
}

static void join_halves(struct joiner *joiner)
{
	const struct half *halves = joiner->halves.items;
	qsort(joiner->halves.items, joiner->halves.count, sizeof *halves, compare_halves);
	for (uint32_t first = 0, end = 0; first < joiner->halves.count; first = end) {
		while (end < joiner->halves.count && halves[end].time_ns == halves[first].time_ns)
			end++;
		pair_at_one_time(joiner, first, end);
	}
	for (uint32_t at = 0; at < joiner->halves.count; at++) {
		struct tk_logged_marker *logged = logged_at(joiner, at);
		if (halves[at].open) {
			logged->marker.end_ns = joiner->threads[logged->thread].last_ns;
			emit(joiner, logged, NULL);
			joiner->unmatched++;
		}
	}
}

static void add_half(struct joiner *joiner, uint32_t row, int64_t time_ns)
{
	const struct tk_logged_marker *logged = &joiner->log->markers.items[row];
	struct thread_state *thread = &joiner->threads[logged->thread];
	thread->unsorted |= time_ns < thread->last_half_ns;
	thread->last_half_ns = time_ns;
	thread->spare_ends += logged->phase == TK_PHASE_END ? 1 : -1;
	TK_PUSH(joiner->halves, {.time_ns = time_ns, .row = row});
}

size_t tk_marker_log_settle(struct tk_marker_log *log, struct tk_profile *profile)
{
	struct joiner joiner = {
		.log = log, .profile = profile, .threads = find_edges(log, profile)};
	for (uint32_t row = 0; row < log->markers.count; row++) {
		const struct tk_logged_marker *logged = &log->markers.items[row];
		if (logged->phase == TK_PHASE_START)
			add_half(&joiner, row, logged->marker.start_ns);
		else if (logged->phase == TK_PHASE_END)
			add_half(&joiner, row, logged->marker.end_ns);
		else
			emit(&joiner, logged, NULL);
	}
	if (joiner.halves.count)
		join_halves(&joiner);
	free(joiner.halves.items);
	free(joiner.threads);
	tk_map_release(&joiner.top_by_key);
	tk_marker_log_release(log);
	return joiner.unmatched;
}

// Checks every index, time and value of a profile.
#include "profile/validate.h"

#include <math.h>

#define REQUIRE(condition, what, row, fault)                                      \
	do {                                                                      \
		if (TK_UNLIKELY(!(condition)))                                    \
			return tk_error("%s %zu %s", what, (size_t)(row), fault); \
	} while (0)

static bool is_string(const struct tk_profile *profile, tk_string_id id)
{
	return id.i < profile->strings.texts.count;
}

static bool none_or_below(uint32_t index, size_t count)
{
	return index == TK_NONE || index < count;
}

static bool is_category(const struct tk_profile *profile, uint8_t category)
{
	return category == TK_NO_CATEGORY || category < profile->categories.count;
}

static bool is_time(int64_t ns)
{
	return ns >= -TK_MAX_TIME_NS && ns <= TK_MAX_TIME_NS;
}

static bool is_span(int64_t start_ns, int64_t end_ns)
{
	return is_time(start_ns) && (end_ns == TK_NO_TIME || is_time(end_ns));
}

static struct tokay_error *check_description(const struct tk_profile *p)
{
	if (!is_string(p, p->format) || !is_string(p, p->command) || !is_string(p, p->host) ||
	    !is_string(p, p->user))
		return tk_error("the profile's description has an unknown string");
	if (!is_time(p->duration_ns) || !is_time(p->segment_start_ns) || p->segment_start_ns < 0 ||
	    !is_time(p->interval_ns) || p->interval_ns < 0)
		return tk_error("the profile's duration or interval is out of range");
	if (p->categories.count > TK_NO_CATEGORY || p->values.count > TK_MAX_VALUES)
		return tk_error("the profile has too many categories or values");
	if (p->default_value && p->default_value >= p->values.count)
		return tk_error("the profile's default value does not exist");

	for (size_t i = 0; i < p->warnings.count; i++)
		REQUIRE(is_string(p, p->warnings.items[i]), "warning", i, "has an unknown string");
	for (size_t i = 0; i < p->categories.count; i++) {
		const struct tk_category *category = &p->categories.items[i];
		REQUIRE(is_string(p, category->name) && is_string(p, category->color), "category",
			i, "has an unknown string");
	}
	for (size_t i = 0; i < p->values.count; i++) {
		const struct tk_value *value = &p->values.items[i];
		REQUIRE(is_string(p, value->name) && is_string(p, value->unit), "value", i,
			"has an unknown string");
		REQUIRE(isfinite(value->ns_per_unit) && value->ns_per_unit >= 0, "value", i,
			"stands for an impossible time");
	}
	return NULL;
}

static struct tokay_error *check_code(const struct tk_profile *p)
{
	size_t libraries = p->libraries.rows.count;
	for (size_t i = 0; i < libraries; i++) {
		const struct tk_library *library = &p->libraries.rows.items[i];
		REQUIRE(is_string(p, library->name) && is_string(p, library->path) &&
				is_string(p, library->build_id),
			"library", i, "has an unknown string");
	}
	for (size_t i = 0; i < p->funcs.rows.count; i++) {
		const struct tk_func *func = &p->funcs.rows.items[i];
		REQUIRE(is_string(p, func->name) && is_string(p, func->file), "function", i,
			"has an unknown string");
		REQUIRE(none_or_below(func->library.i, libraries), "function", i,
			"has an unknown library");
	}
	for (size_t i = 0; i < p->frames.rows.count; i++) {
		const struct tk_frame *frame = &p->frames.rows.items[i];
		REQUIRE(none_or_below(frame->func.i, p->funcs.rows.count), "frame", i,
			"has an unknown function");
		REQUIRE(none_or_below(frame->library.i, libraries), "frame", i,
			"has an unknown library");
		REQUIRE(is_string(p, frame->file), "frame", i, "has an unknown string");
		REQUIRE(is_category(p, frame->category), "frame", i, "has an unknown category");
	}
	return NULL;
}

static struct tokay_error *check_stacks(const struct tk_profile *p)
{
	size_t frames = p->frames.rows.count;
	for (uint32_t i = 0; i < p->stacks.count; i++) {
		REQUIRE(none_or_below(p->stacks.parent[i].i, i), "stack", i,
			"has a parent that does not precede it");
		REQUIRE(p->stacks.frame[i].i < frames, "stack", i, "has an unknown frame");
	}
	for (size_t i = 0; i < p->namings.count; i++)
		REQUIRE(p->namings.items[i].bare.i < frames && p->namings.items[i].named.i < frames,
			"name", i, "has an unknown frame");
	return NULL;
}

// A loop without branches, which the compiler turns into vector code. Rows in order have their
// extreme times at the ends.
static bool has_sound_points(const struct tk_profile *p, const struct tk_samples *s, bool sorted)
{
	if (!sorted || !s->count)
		return !s->count;
	uint32_t stacks = p->stacks.count, unknown = 0;
	for (size_t i = 0; i < s->count; i++)
		unknown |= s->stack[i].i + 1 > stacks;
	return !unknown && is_time(s->start_ns[0]) && is_time(s->start_ns[s->count - 1]);
}

static struct tokay_error *check_samples(const struct tk_profile *p, const struct tk_samples *s,
					 bool sorted)
{
	for (size_t i = has_sound_points(p, s, sorted) ? s->count : 0; i < s->count; i++) {
		REQUIRE(none_or_below(s->stack[i].i, p->stacks.count), "sample", i,
			"has an unknown stack");
		REQUIRE(is_time(s->start_ns[i]), "sample", i, "has a time out of range");
	}
	for (size_t i = 0; s->duration_ns && i < s->count; i++)
		REQUIRE(s->duration_ns[i] >= 0 && is_time(s->duration_ns[i]) &&
				is_time(s->start_ns[i] + s->duration_ns[i]),
			"sample", i, "has a duration out of range");
	for (size_t i = 0; s->state && i < s->count; i++)
		REQUIRE(s->state[i] < TK_STATE_COUNT, "sample", i, "has an unknown state");
	// The bound keeps the sum of any number of samples finite.
	for (uint32_t value = 0; value < TK_MAX_VALUES; value++)
		for (size_t i = 0; s->values[value] && i < s->count; i++)
			REQUIRE(fabs(s->values[value][i]) <= 1e100, "sample", i,
				"has a value out of range");
	return NULL;
}

static struct tokay_error *check_markers(const struct tk_profile *p, const struct tk_thread *thread)
{
	for (size_t i = 0; i < thread->markers.count; i++) {
		const struct tk_marker *marker = &thread->markers.items[i];
		REQUIRE(is_span(marker->start_ns, marker->end_ns) &&
				(marker->end_ns == TK_NO_TIME ||
				 marker->end_ns >= marker->start_ns),
			"marker", i, "has a time out of range");
		REQUIRE(is_string(p, marker->name) && is_string(p, marker->text), "marker", i,
			"has an unknown string");
		REQUIRE(none_or_below(marker->stack.i, p->stacks.count), "marker", i,
			"has an unknown stack");
		REQUIRE(is_category(p, marker->category), "marker", i, "has an unknown category");
		REQUIRE((uint64_t)marker->first_field + marker->field_count <= thread->fields.count,
			"marker", i, "has unknown fields");
	}
	for (size_t i = 0; i < thread->fields.count; i++) {
		const struct tk_field *field = &thread->fields.items[i];
		REQUIRE((unsigned)field->type <= TK_FIELD_NUMBER, "marker field", i,
			"has an unknown type");
		REQUIRE(is_string(p, field->key) &&
				(field->type > TK_FIELD_PATH || is_string(p, field->text)),
			"marker field", i, "has an unknown string");
	}
	return NULL;
}

static struct tokay_error *check_waits(const struct tk_profile *p, const struct tk_thread *thread)
{
	for (size_t i = 0; i < thread->waits.count; i++) {
		const struct tk_wait *wait = &thread->waits.items[i];
		REQUIRE(is_span(wait->start_ns, wait->end_ns) &&
				(wait->end_ns == TK_NO_TIME || wait->end_ns >= wait->start_ns) &&
				is_time(wait->length_ns) && wait->length_ns >= 0,
			"wait", i, "has a time out of range");
		REQUIRE(wait->object < p->wait_objects.count, "wait", i, "has an unknown object");
		REQUIRE(none_or_below(wait->waker, p->threads.count), "wait", i,
			"has an unknown waker");
		REQUIRE(none_or_below(wait->waker_stack.i, p->stacks.count), "wait", i,
			"has an unknown stack");
	}
	return NULL;
}

static struct tokay_error *check_wait_objects(const struct tk_profile *p)
{
	for (size_t i = 0; i < p->wait_objects.count; i++) {
		const struct tk_wait_object *object = &p->wait_objects.items[i];
		REQUIRE(is_string(p, object->name), "wait object", i, "has an unknown string");
		REQUIRE(none_or_below(object->process, p->processes.count), "wait object", i,
			"has an unknown process");
		REQUIRE(none_or_below(object->peer, p->threads.count), "wait object", i,
			"has an unknown thread");
	}
	return NULL;
}

static struct tokay_error *check_stream_samples(const struct tk_profile *p,
						const tk_stream_samples *samples)
{
	for (size_t i = 0; i < samples->count; i++) {
		const struct tk_stream_sample *sample = &samples->items[i];
		REQUIRE(sample->stream < p->streams.count, "stream sample", i,
			"has an unknown stream");
		REQUIRE(none_or_below(sample->stack.i, p->stacks.count), "stream sample", i,
			"has an unknown stack");
		REQUIRE(is_span(sample->time_ns, sample->free_ns) &&
				(sample->free_ns == TK_NO_TIME ||
				 sample->free_ns >= sample->time_ns),
			"stream sample", i, "has a time out of range");
		REQUIRE(sample->weight > 0 && sample->weight <= 1e50, "stream sample", i,
			"has a weight out of range");
	}
	return NULL;
}

static struct tokay_error *check_streams(const struct tk_profile *p)
{
	if (p->streams.count > TK_MAX_STREAMS)
		return tk_error("the profile has more than %d streams", TK_MAX_STREAMS);
	for (size_t i = 0; i < p->streams.count; i++)
		REQUIRE(is_string(p, p->streams.items[i].name), "stream", i,
			"has an unknown string");
	for (size_t i = 0; i < p->frees.count; i++)
		REQUIRE(is_time(p->frees.items[i].time_ns), "free", i, "has a time out of range");
	return NULL;
}

static struct tokay_error *check_threads(const struct tk_profile *p, bool sorted)
{
	for (size_t i = 0; i < p->processes.count; i++) {
		const struct tk_process *process = &p->processes.items[i];
		REQUIRE(is_string(p, process->name) && is_string(p, process->command) &&
				is_string(p, process->sampler) && is_string(p, process->title) &&
				is_string(p, process->no_agent_reason),
			"process", i, "has an unknown string");
		REQUIRE(is_span(process->start_ns, process->end_ns), "process", i,
			"has a time out of range");
	}
	for (size_t i = 0; i < p->threads.count; i++) {
		const struct tk_thread *thread = &p->threads.items[i];
		REQUIRE(thread->process < p->processes.count, "thread", i,
			"has an unknown process");
		REQUIRE(is_string(p, thread->name) && is_string(p, thread->pool) &&
				is_string(p, thread->earlier_names),
			"thread", i, "has an unknown string");
		REQUIRE(none_or_below(thread->entry.i, p->frames.rows.count), "thread", i,
			"has an unknown entry function");
		REQUIRE(is_span(thread->start_ns, thread->end_ns), "thread", i,
			"has a time out of range");
		TK_TRY(tk_error_within(check_samples(p, &thread->samples, sorted), "thread %zu",
				       i));
		TK_TRY(tk_error_within(check_markers(p, thread), "thread %zu", i));
		TK_TRY(tk_error_within(check_waits(p, thread), "thread %zu", i));
		TK_TRY(tk_error_within(check_stream_samples(p, &thread->stream_samples),
				       "thread %zu", i));
	}
	return NULL;
}

static struct tokay_error *check_counters(const struct tk_profile *p)
{
	for (size_t i = 0; i < p->counters.count; i++) {
		const struct tk_counter *counter = &p->counters.items[i];
		REQUIRE(counter->process < p->processes.count, "counter", i,
			"has an unknown process");
		REQUIRE(is_string(p, counter->name) && is_string(p, counter->unit), "counter", i,
			"has an unknown string");
		for (size_t k = 0; k < counter->points.count; k++)
			REQUIRE(is_time(counter->points.items[k].time_ns) &&
					isfinite(counter->points.items[k].value),
				"counter", i, "has a point out of range");
	}
	return NULL;
}

struct tokay_error *tk_profile_validate(const struct tk_profile *profile, bool sorted)
{
	TK_TRY(check_description(profile));
	TK_TRY(check_code(profile));
	TK_TRY(check_stacks(profile));
	TK_TRY(check_threads(profile, sorted));
	TK_TRY(check_wait_objects(profile));
	TK_TRY(check_streams(profile));
	return check_counters(profile);
}

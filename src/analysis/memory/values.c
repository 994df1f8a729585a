// Names the values that streams give, and decides which heaps they count.
#include "analysis/memory/values.h"

static const struct {
	const char *name;
	const char *unit;
	const char *go_name;
} measures[] = {
	[TK_ALLOCATIONS] = {"allocations", "count", "alloc_objects"},
	[TK_ALLOCATED] = {"allocated", "bytes", "alloc_space"},
	[TK_LIVE_BLOCKS] = {"live-blocks", "count", "inuse_objects"},
	[TK_LIVE] = {"live", "bytes", "inuse_space"},
	[TK_PEAK] = {"peak", "bytes"},
	[TK_CHURN] = {"churn", "bytes"},
	[TK_EVENTS] = {NULL, "count"},
};

// The order in which users are shown them.
static const enum tk_stream_measure listed[] = {TK_ALLOCATED,   TK_ALLOCATIONS, TK_LIVE,
						TK_LIVE_BLOCKS, TK_PEAK,        TK_CHURN};

const char *tk_measure_name(enum tk_stream_measure measure)
{
	return measures[measure].name;
}

const char *tk_measure_go_name(enum tk_stream_measure measure)
{
	return measures[measure].go_name;
}

const char *tk_value_synonym(const char *name)
{
	for (size_t i = 0; measures[i].go_name; i++) {
		if (!strcmp(name, measures[i].name))
			return measures[i].go_name;
		if (!strcmp(name, measures[i].go_name))
			return measures[i].name;
	}
	return NULL;
}

bool tk_is_memory_value_name(const char *name)
{
	return tk_value_synonym(name) || !strcmp(name, measures[TK_PEAK].name) ||
	       !strcmp(name, measures[TK_CHURN].name);
}

static uint32_t column_named(const struct tk_profile *profile, const char *name)
{
	for (uint32_t i = 0; name && i < profile->values.count; i++)
		if (!strcmp(tk_string(profile, profile->values.items[i].name), name))
			return i;
	return TK_NONE;
}

uint32_t tk_find_column(const struct tk_profile *profile, const char *name)
{
	uint32_t column = column_named(profile, name);
	return column == TK_NONE ? column_named(profile, tk_value_synonym(name)) : column;
}

char *tk_stream_value_name(const struct tk_profile *profile, struct tk_stream_value value)
{
	if (value.stream == TK_NONE)
		return tk_strdup(measures[value.measure].name);
	const char *stream = tk_string(profile, profile->streams.items[value.stream].name);
	return value.measure == TK_EVENTS
		       ? tk_strdup(stream)
		       : tk_format("%s:%s", measures[value.measure].name, stream);
}

const char *tk_stream_value_unit(struct tk_stream_value value)
{
	return measures[value.measure].unit;
}

static void list_measures(tk_stream_values *values, uint32_t stream)
{
	for (size_t i = 0; i < TK_COUNT(listed); i++)
		TK_PUSH(*values, {listed[i], stream});
}

tk_stream_values tk_list_stream_values(const struct tk_profile *profile, bool each_heap)
{
	tk_stream_values values = {0};
	if (tk_profile_has_allocations(profile))
		list_measures(&values, TK_NONE);
	for (uint32_t i = 0; i < profile->streams.count; i++)
		if (!tk_stream_is_memory(&profile->streams.items[i]))
			TK_PUSH(values, {TK_EVENTS, i});
	for (uint32_t i = 0; each_heap && i < profile->streams.count; i++)
		if (tk_stream_is_memory(&profile->streams.items[i]))
			list_measures(&values, i);
	return values;
}

bool tk_find_stream_value(const struct tk_profile *profile, const char *name,
			  struct tk_stream_value *out)
{
	if (!name || !profile->streams.count)
		return false;
	const char *synonym = tk_value_synonym(name);
	tk_stream_values values = tk_list_stream_values(profile, true);
	bool found = false;
	for (size_t i = 0; !found && i < values.count; i++) {
		TK_AUTO(free) char *own = tk_stream_value_name(profile, values.items[i]);
		found = !strcmp(own, name) || (synonym && !strcmp(own, synonym));
		*out = values.items[i];
	}
	free(values.items);
	return found;
}

uint64_t *tk_sampled_streams(const struct tk_profile *profile)
{
	uint64_t *masks = TK_NEW(uint64_t, profile->processes.count);
	for (size_t t = 0; t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		for (size_t i = 0; i < thread->stream_samples.count; i++)
			masks[thread->process] |= UINT64_C(1)
						  << thread->stream_samples.items[i].stream;
	}
	return masks;
}

uint64_t *tk_counted_heaps(const struct tk_profile *profile, uint32_t stream)
{
	uint64_t heaps = 0, nested = 0;
	for (uint32_t i = 0; i < profile->streams.count; i++) {
		const struct tk_stream *row = &profile->streams.items[i];
		heaps |= (uint64_t)(stream == TK_NONE ? tk_stream_is_memory(row) : i == stream)
			 << i;
		nested |= (uint64_t)(row->kind == TK_STREAM_NESTED_HEAP) << i;
	}
	uint64_t *masks = tk_sampled_streams(profile);
	for (size_t i = 0; i < profile->processes.count; i++) {
		masks[i] &= heaps;
		masks[i] = masks[i] & nested ? masks[i] & nested : masks[i];
	}
	return masks;
}

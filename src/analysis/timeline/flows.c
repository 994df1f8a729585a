// Follows a flow.
#include "analysis/timeline/flows.h"

static bool has_field(const struct tk_profile *profile, struct tk_marker_ref ref,
		      enum tk_field_type type, int64_t id)
{
	const struct tk_marker *marker = tk_marker_at(profile, ref);
	const struct tk_thread *thread = &profile->threads.items[ref.thread];
	for (uint32_t i = 0; i < marker->field_count; i++) {
		const struct tk_field *field = &thread->fields.items[marker->first_field + i];
		if (field->type == type && field->integer == id)
			return true;
	}
	return false;
}

static tk_marker_list markers_with_flow(const struct tk_profile *profile, int64_t id)
{
	tk_marker_list list = {0};
	for (struct tk_marker_ref ref = {0}; ref.thread < profile->threads.count; ref.thread++)
		for (ref.row = 0; ref.row < profile->threads.items[ref.thread].markers.count;
		     ref.row++)
			if (has_field(profile, ref, TK_FIELD_FLOW, id) ||
			    has_field(profile, ref, TK_FIELD_FLOW_END, id))
				TK_PUSH(list, ref);

	uint64_t *keys = TK_NEW(uint64_t, list.count);
	for (size_t i = 0; i < list.count; i++)
		keys[i] =
			(uint64_t)(tk_marker_at(profile, list.items[i])->start_ns + TK_MAX_TIME_NS);
	tk_markers_sort(&list, keys);
	return list;
}

tk_marker_list tk_flow_steps(const struct tk_profile *profile, struct tk_marker_ref marker,
			     int64_t id, size_t most)
{
	tk_marker_list list = markers_with_flow(profile, id);
	size_t at = 0;
	while (at < list.count &&
	       (list.items[at].thread != marker.thread || list.items[at].row != marker.row))
		at++;
	if (at == list.count) {
		TK_CLEAR(list);
		return list;
	}

	size_t first = at, last = at;
	while (first && at - first < most / 2 &&
	       !has_field(profile, list.items[first - 1], TK_FIELD_FLOW_END, id))
		first--;
	while (last + 1 < list.count && last - first + 1 < most &&
	       !has_field(profile, list.items[last], TK_FIELD_FLOW_END, id))
		last++;
	list.count = last - first + 1;
	memmove(list.items, list.items + first, list.count * sizeof *list.items);
	return list;
}

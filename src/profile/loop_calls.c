// Keeps a run of calls in a marker's fields.
#include "profile/loop_calls.h"

static const struct {
	const char *key;
	size_t offset;
} members[] = {
	{"source", offsetof(struct tk_loop_calls, source)},
	{"image", offsetof(struct tk_loop_calls, image)},
	{"calls", offsetof(struct tk_loop_calls, calls)},
	{"sp", offsetof(struct tk_loop_calls, sp)},
	{"object", offsetof(struct tk_loop_calls, object)},
	{"gap", offsetof(struct tk_loop_calls, gap_ns)},
	{"jank", offsetof(struct tk_loop_calls, jank_ns)},
	{"turn", offsetof(struct tk_loop_calls, turn_ns)},
};

void tk_loop_calls_put(struct tk_profile *profile, struct tk_thread *thread,
		       const struct tk_loop_calls *run)
{
	TK_PUSH(thread->markers, {.start_ns = run->start_ns,
				  .end_ns = run->end_ns,
				  .name = tk_intern(profile, TK_LOOP_CALLS_NAME),
				  .stack = run->stack,
				  .first_field = (uint32_t)thread->fields.count,
				  .field_count = TK_COUNT(members),
				  .category = TK_NO_CATEGORY,
				  .kind = TK_MARKER_LOOP_CALLS});
	for (size_t i = 0; i < TK_COUNT(members); i++)
		TK_PUSH(thread->fields,
			{.key = tk_intern(profile, members[i].key),
			 .type = TK_FIELD_INTEGER,
			 .integer = *(const int64_t *)((const char *)run + members[i].offset)});
}

bool tk_loop_calls_get(const struct tk_thread *thread, const struct tk_marker *marker,
		       struct tk_loop_calls *out)
{
	if (marker->kind != TK_MARKER_LOOP_CALLS || marker->field_count < TK_COUNT(members) ||
	    marker->end_ns == TK_NO_TIME)
		return false;
	*out = (struct tk_loop_calls){marker->start_ns, marker->end_ns, marker->stack};
	for (size_t i = 0; i < TK_COUNT(members); i++)
		*(int64_t *)((char *)out + members[i].offset) =
			thread->fields.items[marker->first_field + i].integer;
	return out->gap_ns >= 0 && out->gap_ns <= TK_MAX_TIME_NS && out->jank_ns > 0;
}

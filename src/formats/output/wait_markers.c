// Gives each wait a marker, and each waker one at the other end of a flow.
#include "formats/output/wait_markers.h"

#include <inttypes.h>

#include "profile/wait_labels.h"

// Far from the small numbers and the addresses that programs use for their own flows.
#define FIRST_FLOW_ID (INT64_C(0x7761) << 48)

// Its fields are those that the thread has gained since it had `first_field`.
static void add_marker(struct tk_thread *thread, struct tk_marker marker, size_t first_field)
{
	marker.first_field = (uint32_t)first_field;
	marker.field_count = (uint16_t)(thread->fields.count - first_field);
	TK_PUSH(thread->markers, marker);
}

static void add_thread_field(struct tk_profile *profile, struct tk_thread *to, const char *key,
			     const struct tk_thread *named)
{
	TK_AUTO(free)
	char *text = tk_format("%s (tid %" PRId64 ")", tk_string(profile, named->name), named->tid);
	TK_PUSH(to->fields,
		{tk_intern(profile, key), TK_FIELD_TEXT, .text = tk_intern(profile, text)});
}

static void mark_wait(struct tk_profile *profile, struct tk_thread *thread,
		      const struct tk_wait *wait, int64_t flow)
{
	TK_AUTO(buffer) struct tk_buffer object = {0};
	tk_put_wait_object(&object, profile, wait->object);
	struct tk_marker marker = {wait->start_ns,
				   wait->end_ns,
				   tk_intern(profile, "Wait"),
				   tk_intern(profile, tk_buffer_string(&object)),
				   TK_NO_STACK,
				   .category = tk_profile_category(profile, "Waits", "purple")};
	struct tk_thread *waker =
		wait->waker == TK_NONE ? NULL : &profile->threads.items[wait->waker];
	bool is_woken = waker && wait->outcome != TK_WAIT_UNFINISHED;
	size_t first_field = thread->fields.count;
	if (wait->count > 1)
		TK_PUSH(thread->fields,
			{tk_intern(profile, "waits"), TK_FIELD_INTEGER, .integer = wait->count});
	if (waker)
		add_thread_field(profile, thread, is_woken ? "ended by" : "waits for", waker);
	if (is_woken)
		TK_PUSH(thread->fields,
			{tk_intern(profile, "flow"), TK_FIELD_FLOW, .integer = flow});
	add_marker(thread, marker, first_field);
	if (!is_woken)
		return;

	// A thread that ends a wait by ending is gone a moment before the wait is over.
	marker.start_ns = TK_MAX(TK_MIN(wait->end_ns, waker->end_ns), wait->start_ns + 1);
	marker.end_ns = TK_NO_TIME;
	marker.name = tk_intern(profile, "Wake");
	marker.stack = wait->waker_stack;
	first_field = waker->fields.count;
	add_thread_field(profile, waker, "waiter", thread);
	TK_PUSH(waker->fields, {tk_intern(profile, "flow"), TK_FIELD_FLOW_END, .integer = flow});
	add_marker(waker, marker, first_field);
}

struct tokay_error *tk_add_wait_markers(struct tk_profile *profile)
{
	int64_t flow = FIRST_FLOW_ID;
	for (size_t t = 0; t < profile->threads.count; t++) {
		struct tk_thread *thread = &profile->threads.items[t];
		for (size_t row = 0; row < thread->waits.count; row++) {
			const struct tk_wait *wait = &thread->waits.items[row];
			if (profile->wait_objects.items[wait->object].kind != TK_WAIT_TIMER)
				mark_wait(profile, thread, wait, flow++);
		}
	}
	return flow == FIRST_FLOW_ID ? NULL : tk_profile_finish(profile);
}

// The agent's side of the link with libtokay.
#include "agent/link.h"

#include "agent/markers.h"
#include "wire/link.h"

static struct tk_link *_Atomic library;

static void bind(struct tk_program_thread *own)
{
	struct tk_agent_thread *thread = tk_this_thread;
	if (thread)
		tk_labels_bind(thread, TK_LABELS_OF_PROGRAM, own ? &own->labels : NULL);
}

static bool is_recording(void)
{
	return tk_recording() && !tk_session.shared->stopped;
}

static const struct tk_agent_calls calls = {
	.bind = bind,
	.name_thread = tk_name_thread,
	.mark_name = tk_marker_write_name,
	.mark = tk_marker_write,
	.open_span = tk_span_open,
	.close_span = tk_span_close,
	.count = tk_counter_write,
	.is_recording = is_recording,
};

__attribute__((visibility("default"))) void tokay_agent_connect(struct tk_link *link)
{
	struct tk_link *none = NULL;
	if (link->version == TK_LINK_VERSION &&
	    atomic_compare_exchange_strong(&library, &none, link))
		link->agent = &calls;
}

void tk_link_describe(struct tk_agent_thread *thread)
{
	const struct tk_labels *labels = thread->labels.of[TK_LABELS_OF_PROGRAM];
	if (!labels)
		return;
	const struct tk_program_thread *own =
		(const void *)((const char *)labels - offsetof(struct tk_program_thread, labels));
	tk_name_thread(0, own->name);
}

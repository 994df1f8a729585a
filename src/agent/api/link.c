// The agent's side of the link with libtokay.
#include "agent/api/link.h"

#include "agent/heap/pools.h"
#include "agent/lifecycle/late.h"
#include "agent/lifecycle/start.h"
#include "agent/stacks/labels.h"
#include "agent/system/symbols.h"
#include "agent/threads/calls.h"
#include "agent/threads/join.h"
#include "agent/threads/library.h"
#include "agent/threads/markers.h"

static void bind(struct tk_program_thread *own)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	if (thread)
		tk_labels_bind(thread, TK_LABELS_OF_PROGRAM, own ? &own->labels : NULL);
}

static void set_idle(bool idle)
{
	tk_calls_set_idle(tk_calling_thread(), idle);
}

static bool is_recording(void)
{
	return tk_recording() && !tk_session.shared->stopped;
}

static bool start(const struct tk_settings *settings)
{
	return tk_late_start(settings, true) == TK_LATE_STARTED;
}

static const struct tk_settings *recorder(void)
{
	return tk_recorder_is_there() ? &tk_session.settings : NULL;
}

static const struct tk_agent_calls calls = {
	.bind = bind,
	.name_thread = tk_name_thread,
	.set_idle = set_idle,
	.mark_name = tk_marker_write_name,
	.mark = tk_marker_write,
	.open_span = tk_span_open,
	.close_span = tk_span_close,
	.count = tk_counter_write,
	.is_recording = is_recording,
	.allocate = tk_heap_pool_allocate,
	.free = tk_heap_pool_free,
	.free_range = tk_heap_pool_free_range,
	.start = start,
	.stop = tk_agent_stop,
	.recorder = recorder,
};

__attribute__((visibility("default"))) void tokay_agent_connect(struct tk_link *link)
{
	struct tk_link *none = NULL;
	if (link->version == TK_LINK_VERSION &&
	    atomic_compare_exchange_strong(&tk_library, &none, link))
		link->agent = &calls;
}

void tk_link_find_library(void)
{
	__typeof__(&tokay_private_link) link =
		tk_library ? NULL : tk_symbol_next("tokay_private_link");
	if (link)
		tokay_agent_connect(link());
}

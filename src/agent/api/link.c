// The agent's side of the link with libtokay.
#include "agent/api/link.h"

#include "agent/api/markers.h"
#include "agent/join.h"
#include "agent/late.h"
#include "agent/start.h"
#include "agent/symbols.h"

static struct tk_link *_Atomic library;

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
	.start = start,
	.stop = tk_agent_stop,
	.recorder = recorder,
};

__attribute__((visibility("default"))) void tokay_agent_connect(struct tk_link *link)
{
	struct tk_link *none = NULL;
	if (link->version == TK_LINK_VERSION &&
	    atomic_compare_exchange_strong(&library, &none, link))
		link->agent = &calls;
}

void tk_link_find_library(void)
{
	__typeof__(&tokay_private_link) link =
		library ? NULL : tk_symbol_next("tokay_private_link");
	if (link)
		tokay_agent_connect(link());
}

struct tk_program_thread *tk_link_newest_thread(void)
{
	return library ? library->newest_thread : NULL;
}

struct tk_labels *tk_link_own_labels(bool creates)
{
	struct tk_program_thread *own = library ? library->own_thread(creates) : NULL;
	return own ? &own->labels : NULL;
}

void tk_link_bind_own(struct tk_agent_thread *thread)
{
	tk_labels_bind(thread, TK_LABELS_OF_PROGRAM, tk_link_own_labels(false));
}

void tk_link_describe(struct tk_agent_thread *thread)
{
	const struct tk_labels *labels = thread->labels.of[TK_LABELS_OF_PROGRAM];
	if (!labels)
		return;
	const struct tk_program_thread *own =
		(const void *)((const char *)labels - offsetof(struct tk_program_thread, labels));
	tk_name_thread(thread->tid, own->name);
	if (thread == tk_this_thread)
		tk_calls_set_idle(thread, own->idle);
}

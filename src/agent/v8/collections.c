// Writes a marker for each pause of V8's garbage collector, from the callbacks in V8's public API.
#include <unistd.h>

#include "agent/system/redirect.h"
#include "agent/threads/markers.h"
#include "agent/v8/v8.h"

// v8::GCType
enum {
	SCAVENGE = 1,
	MINOR_MARK_SWEEP = 2,
	MARK_COMPACT = 4,
	PAUSES = SCAVENGE | MINOR_MARK_SWEEP | MARK_COMPACT,
};

// v8::GCCallbackFlags
enum {
	FORCED = 1 << 2,
	LOW_ON_MEMORY = 1 << 4,
	EXTERNAL_MEMORY = 1 << 5,
};

typedef void callback(void *isolate, int type, int flags);

// Members of v8::Isolate.
extern void add_prologue(void *isolate, callback *function, int types) TK_V8_SYMBOL(
	"_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_");
extern void add_epilogue(void *isolate, callback *function, int types) TK_V8_SYMBOL(
	"_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_");
// node::Start
extern int start_node(int argc, char **argv) TK_V8_SYMBOL("_ZN4node5StartEiPPc");

static __thread __attribute__((tls_model("initial-exec"))) struct {
	bool has_callbacks;
	uint64_t span;
} this_thread;

static void end_pause(void *isolate, int type, int flags)
{
	if (this_thread.span)
		tk_span_close(this_thread.span);
	this_thread.span = 0;
}

static void begin_pause(void *isolate, int type, int flags)
{
	end_pause(isolate, type, flags);
	const char *kind = type == SCAVENGE       ? "Scavenge"
			   : type == MARK_COMPACT ? "Mark-Compact"
						  : "Minor Mark-Sweep";
	const char *cause = flags & FORCED            ? "asked for by the program"
			    : flags & LOW_ON_MEMORY   ? "low on memory"
			    : flags & EXTERNAL_MEMORY ? "memory outside the heap"
						      : NULL;
	struct tokay_field field = {"cause", TOKAY_FIELD_TEXT, {.text = cause}};
	this_thread.span = tk_span_open(&(struct tokay_marker){.name = "GC pause",
							       .category = "GC",
							       .text = kind,
							       .fields = &field,
							       .field_count = cause != NULL},
					0);
}

static uid_t note_isolate(void);

static struct tk_hook hook = {"geteuid", note_isolate};

// Callbacks may be added only by an isolate's own thread, and from outside V8. Node calls geteuid
// in just that state, in the main thread and in each worker, before any of the program's code runs.
static uid_t note_isolate(void)
{
	void *isolate = this_thread.has_callbacks ? NULL : tk_v8_current_isolate();
	if (isolate) {
		this_thread.has_callbacks = true;
		add_prologue(isolate, begin_pause, PAUSES);
		add_epilogue(isolate, end_pause, PAUSES);
	}
	return ((__typeof__(&geteuid))hook.real)();
}

void tk_v8_mark_collections(void)
{
	if (tk_v8_is_known() && start_node && add_prologue && add_epilogue)
		tk_redirect_binary(start_node, &hook, 1);
}

// Uses all of tokay.h, as C and as C++. It is compiled, never run.
#include <tokay.h>

const char *every_call(const char *name, const struct tokay_marker *marker,
		       struct tokay_counter *counter);

const char *every_call(const char *name, const struct tokay_marker *marker,
		       struct tokay_counter *counter)
{
	TOKAY_LABEL("literal");
	TOKAY_LABEL(__func__);
	TOKAY_LABEL_IN(name, "category");
	TOKAY_LABEL_TEXT("literal", NULL, name);
	TOKAY_SPAN(name);
	uint64_t flow = tokay_flow_begin(name);
	tokay_label_push(name, NULL, NULL);
	tokay_label_pop();
	tokay_mark(name);
	tokay_mark_with(marker);
	tokay_span_end(tokay_span_begin_with(marker));
	tokay_span_begin(name);
	tokay_flow_step(flow, name);
	tokay_flow_end(flow, name);
	tokay_counter_set(counter, (double)tokay_now_ns());
	tokay_counter_add(counter, 1);
	static struct tokay_heap heap = {"heap", 0};
	tokay_heap_allocate(&heap, name, 1);
	tokay_heap_free(&heap, name);
	tokay_heap_free_range(&heap, name, 1);
	tokay_thread_register(name);
	tokay_thread_unregister();
	tokay_idle_begin();
	tokay_idle_end();
	tokay_start(NULL);
	tokay_pause();
	tokay_resume();
	if (tokay_is_recording() && tokay_save(name))
		return tokay_version();
	return tokay_stop();
}

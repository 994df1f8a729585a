// Writes markers, counters and thread names to the event ring.
#include "agent/threads/markers.h"

#include <string.h>

#include "agent/session/events.h"
#include "agent/stacks/labels.h"
#include "agent/stacks/stack.h"
#include "agent/system/clock.h"
#include "agent/threads/join.h"
#include "wire/annotations.h"

enum {
	MOST_FIELDS = 64,
	MOST_TEXT_BYTES = 16 * 1024,
	MOST_THREAD_NAME_BYTES = 256 * 1024,
	// A flood of markers leaves this much of the ring for what the recorder cannot do without.
	SPARED_BYTES = 64 * 1024,
	SPAN_COUNT_BITS = 48,
};

struct text {
	const char *bytes;
	size_t length;
	bool cut;
};

static const char ellipsis[] = "\xe2\x80\xa6";

TK_INLINE struct text measure(const char *bytes, size_t limit)
{
	struct text text = {bytes, bytes ? strnlen(bytes, limit + 1) : 0};
	if (TK_UNLIKELY(text.length > limit)) {
		text.cut = true;
		while (text.length && (bytes[text.length - 1] & 0xc0) == 0x80)
			text.length--;
		text.length -= text.length > 0;
	}
	return text;
}

TK_INLINE size_t size_of(struct text text)
{
	return text.length + (text.cut ? sizeof ellipsis : 1);
}

TK_INLINE char *put(char *at, struct text text)
{
	if (text.length)
		at = mempcpy(at, text.bytes, text.length);
	if (TK_UNLIKELY(text.cut))
		return mempcpy(at, ellipsis, sizeof ellipsis);
	*at = 0;
	return at + 1;
}

// The calling thread, if it is being recorded and its ring is not flooded.
TK_INLINE struct tk_agent_thread *writer(void)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	if (!thread || !thread->armed || !tk_recording())
		return NULL;
	struct tk_ring *ring = &thread->slot->events;
	uint64_t used = ring->head - tk_ring_tail(ring);
	if (TK_LIKELY(used < TK_EVENT_RING_BYTES - SPARED_BYTES))
		return thread;
	atomic_fetch_add_explicit(&ring->lost, 1, memory_order_relaxed);
	return NULL;
}

static bool has_text(const struct tokay_field *field)
{
	return field->type <= TOKAY_FIELD_PATH;
}

// Texts are measured once, since another thread may be changing them.
static bool write_marker(struct tk_agent_thread *thread, const struct tokay_marker *marker,
			 struct tk_marker_record head, const uint64_t *frame_keys)
{
	head.field_count = marker->fields ? TK_MIN(marker->field_count, (size_t)MOST_FIELDS) : 0;
	struct text texts[3 + 2 * head.field_count], *end = texts;
	*end++ = measure(marker->name, MOST_TEXT_BYTES);
	*end++ = measure(marker->category, MOST_TEXT_BYTES);
	*end++ = measure(marker->text, MOST_TEXT_BYTES);
	for (uint32_t i = 0; i < head.field_count; i++) {
		*end++ = measure(marker->fields[i].key, MOST_TEXT_BYTES);
		if (has_text(&marker->fields[i]))
			*end++ = measure(marker->fields[i].value.text, MOST_TEXT_BYTES);
	}
	size_t size = sizeof head + head.field_count * sizeof(struct tk_wire_field) +
		      head.depth * sizeof *frame_keys;
	for (const struct text *text = texts; text < end; text++)
		size += size_of(*text);

	struct tk_marker_record *record = tk_event_begin(thread, TK_RECORD_MARKER, size);
	if (!record)
		return false;
	record->record.flags = head.record.flags;
	record->start_ns = head.start_ns;
	record->end_ns = head.end_ns;
	record->field_count = head.field_count;
	record->depth = head.depth;
	struct tk_wire_field *fields = (struct tk_wire_field *)(record + 1);
	for (uint32_t i = 0; i < head.field_count; i++)
		fields[i] = (struct tk_wire_field){marker->fields[i].type,
						   (uint64_t)marker->fields[i].value.integer};
	char *at = (char *)(fields + head.field_count);
	if (frame_keys)
		at = mempcpy(at, frame_keys, head.depth * sizeof *frame_keys);
	for (const struct text *text = texts; text < end; text++)
		at = put(at, *text);
	tk_event_end(thread, &record->record);
	return true;
}

struct walk {
	struct tk_agent_thread *thread;
	const struct tokay_marker *marker;
	struct tk_marker_record head;
	uintptr_t caller_sp;
	struct tk_frame_registers registers;
	bool written;
};

static void walk_and_write(void *argument)
{
	struct walk *walk = argument;
	ucontext_t context;
	tk_context_of_frame(&walk->registers, &context);
	bool whole;
	const uint64_t *frame_keys = tk_labels_walk_from(walk->thread, &context, walk->caller_sp,
							 &walk->head.depth, &whole);
	if (frame_keys && !whole)
		walk->head.record.flags |= TK_MARKER_TRUNCATED;
	walk->written = write_marker(walk->thread, walk->marker, walk->head, frame_keys);
	if (frame_keys)
		tk_labels_walk_done(walk->thread);
}

static bool write_with_stack(struct tk_agent_thread *thread, const struct tokay_marker *marker,
			     struct tk_marker_record head, uintptr_t caller_sp)
{
	if (marker->flags & TOKAY_MARKER_STACK) {
		struct walk walk = {thread, marker, head, caller_sp, tk_frame_registers_here()};
		if (tk_stack_call_with_room(thread, walk_and_write, &walk))
			return walk.written;
		head.record.flags |= TK_MARKER_TRUNCATED;
	}
	return write_marker(thread, marker, head, NULL);
}

void tk_marker_write(const struct tokay_marker *marker, uintptr_t caller_sp)
{
	struct tk_agent_thread *thread = writer();
	if (!thread)
		return;
	uint64_t end_ns = marker->end_ns ? tk_time_of_program(marker->end_ns) : tk_now_ns();
	struct tk_marker_record head = {
		.record.flags = marker->start_ns ? TK_MARKER_INTERVAL : 0,
		.start_ns = marker->start_ns ? tk_time_of_program(marker->start_ns) : end_ns,
		.end_ns = end_ns,
	};
	write_with_stack(thread, marker, head, caller_sp);
}

void tk_marker_write_name(const char *name)
{
	struct tk_agent_thread *thread = writer();
	if (!thread)
		return;
	uint64_t now_ns = tk_now_ns();
	struct text text = measure(name, MOST_TEXT_BYTES);
	struct tk_marker_record *record =
		tk_event_begin(thread, TK_RECORD_MARKER, sizeof *record + size_of(text) + 2);
	if (!record)
		return;
	record->start_ns = now_ns;
	record->field_count = record->depth = 0;
	char *at = put((char *)(record + 1), text);
	at[0] = at[1] = 0;
	tk_event_end(thread, &record->record);
}

uint64_t tk_span_open(const struct tokay_marker *marker, uintptr_t caller_sp)
{
	struct tk_agent_thread *thread = writer();
	if (!thread)
		return 0;
	struct tk_marker_record head = {
		.record.flags = TK_MARKER_OPEN,
		.start_ns = marker->start_ns ? tk_time_of_program(marker->start_ns) : tk_now_ns(),
		.span = (uint64_t)thread->index << SPAN_COUNT_BITS | ++thread->spans,
	};
	return write_with_stack(thread, marker, head, caller_sp) ? head.span : 0;
}

// It may use the spared room: a span whose end is lost is lost whole.
void tk_span_close(uint64_t span)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	struct tk_span_end_record *record =
		span ? tk_event_begin(thread, TK_RECORD_SPAN_END, sizeof *record) : NULL;
	if (!record)
		return;
	record->span = span;
	record->end_ns = tk_now_ns();
	tk_event_end(thread, &record->record);
}

void tk_counter_write(const char *name, const char *unit, bool cumulative, double value)
{
	struct tk_agent_thread *thread = writer();
	if (!thread)
		return;
	struct text texts[] = {measure(name, MOST_TEXT_BYTES), measure(unit, MOST_TEXT_BYTES)};
	struct tk_counter_record *record = tk_event_begin(
		thread, TK_RECORD_COUNTER, sizeof *record + size_of(texts[0]) + size_of(texts[1]));
	if (!record)
		return;
	record->record.flags = cumulative ? TK_COUNTER_CUMULATIVE : 0;
	record->time_ns = tk_now_ns();
	record->value = value;
	put(put(record->strings, texts[0]), texts[1]);
	tk_event_end(thread, &record->record);
}

void tk_name_thread(pid_t tid, const char *name)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	struct text text = measure(name, MOST_THREAD_NAME_BYTES);
	struct tk_thread_name_record *record =
		text.length ? tk_event_begin(thread, TK_RECORD_THREAD_NAME,
					     sizeof *record + size_of(text))
			    : NULL;
	if (!record)
		return;
	record->tid = tid ? tid : thread->tid;
	put(record->name, text);
	tk_event_end(thread, &record->record);
}

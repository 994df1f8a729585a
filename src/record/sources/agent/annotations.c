// Turns what a program says of itself into labels, markers, counters and thread names.
#include "record/sources/agent/annotations.h"

#include <math.h>
#include <tokay.h>

#include "base/hash.h"
#include "profile/copy.h"
#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/sources/agent/frames.h"
#include "record/system/recording_clock.h"

enum {
	MOST_OPEN_SPANS = 64 * 1024,
};

_Static_assert((int)TOKAY_FIELD_NUMBER == (int)TK_FIELD_NUMBER, "field types pass unchanged");

void tk_annotations_release(struct tk_annotations *annotations)
{
	tk_known_labels_release(&annotations->labels);
	tk_known_labels_release(&annotations->older_labels);
	for (size_t i = 0; i < annotations->spans.count; i++)
		free(annotations->spans.items[i].fields);
	for (size_t i = 0; i < annotations->early_names.count; i++)
		free(annotations->early_names.items[i].name);
	free(annotations->spans.items);
	free(annotations->early_ends.items);
	free(annotations->early_names.items);
}

// The unread part of a record. Reading past its end gives nothing, and sets `failed`.
struct rest {
	const char *at;
	const char *end;
	bool failed;
};

static const void *take(struct rest *rest, size_t size)
{
	rest->failed |= size > (size_t)(rest->end - rest->at);
	return rest->failed ? NULL : (rest->at += size) - size;
}

static const char *take_text(struct rest *rest)
{
	const char *text = take(rest, strnlen(rest->at, (size_t)(rest->end - rest->at)) + 1);
	return text ? text : "";
}

static void add_marker(struct tk_recording *recording, struct tk_recorded_thread *thread,
		       struct tk_marker marker, const struct tk_field *fields)
{
	tk_model_apply(recording, &(struct tk_event){TK_EVENT_MARKER, .thread = thread,
						     .marker = {marker, fields}});
}

// Leaves out those of a type that this version does not know, and numbers that JSON cannot hold.
static uint16_t read_fields(struct tk_profile *profile, const struct tk_wire_field *sent,
			    uint32_t count, struct rest *rest, struct tk_field *out)
{
	uint16_t kept = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct tk_field field = {.key = tk_intern(profile, take_text(rest)),
					 .type = (enum tk_field_type)sent[i].type};
		if (sent[i].type <= TK_FIELD_PATH)
			field.text = tk_intern(profile, take_text(rest));
		else
			field.integer = (int64_t)sent[i].bits;
		if (sent[i].type < TK_FIELD_NUMBER ||
		    (sent[i].type == TK_FIELD_NUMBER && isfinite(field.number)))
			out[kept++] = field;
	}
	return kept;
}

static bool read_marker(struct tk_recording *recording, struct tk_image *image,
			struct tk_recorded_thread *thread, struct rest *rest)
{
	struct tk_profile *profile = recording->profile;
	const struct tk_marker_record *record = take(rest, sizeof *record);
	if (!record || record->field_count > UINT8_MAX)
		return false;
	const struct tk_wire_field *sent = take(rest, record->field_count * sizeof *sent);
	const uint64_t *frame_keys = take(rest, record->depth * sizeof *frame_keys);
	const char *name = take_text(rest), *category = take_text(rest), *text = take_text(rest);
	if (rest->failed || !thread)
		return !rest->failed;

	struct tk_marker marker = {
		.start_ns = tk_recording_time(recording, record->start_ns),
		.end_ns = TK_NO_TIME,
		.name = tk_intern(profile, *name ? name : "(no name)"),
		.text = *text ? tk_intern(profile, text) : (tk_string_id){0},
		.stack = tk_image_stack(recording, image, frame_keys, record->depth,
					record->record.flags & TK_MARKER_TRUNCATED,
					tk_recording_time(recording, record->start_ns)),
		.category = tk_program_category(profile, category),
	};
	struct tk_field fields[UINT8_MAX];
	marker.field_count = read_fields(profile, sent, record->field_count, rest, fields);
	if (record->record.flags & TK_MARKER_INTERVAL)
		marker.end_ns =
			TK_MAX(tk_recording_time(recording, record->end_ns), marker.start_ns);

	if (!(record->record.flags & TK_MARKER_OPEN)) {
		add_marker(recording, thread, marker, fields);
	} else if (image->annotations.spans.count == MOST_OPEN_SPANS) {
		TK_REPORT_LOSS(recording, .markers = 1);
	} else {
		struct tk_field *kept =
			marker.field_count ? memcpy(TK_NEW(struct tk_field, marker.field_count),
						    fields, marker.field_count * sizeof *fields)
					   : NULL;
		TK_PUSH(image->annotations.spans, {record->span, thread, marker, kept});
	}
	return !rest->failed;
}

static void close_span(struct tk_recording *recording, struct tk_open_span *span, int64_t end_ns)
{
	span->marker.end_ns = TK_MAX(end_ns, span->marker.start_ns);
	add_marker(recording, span->thread, span->marker, span->fields);
	free(span->fields);
}

static bool end_span(struct tk_recording *recording, struct tk_annotations *annotations,
		     const struct tk_span_end_record *end)
{
	struct tk_open_span *spans = annotations->spans.items;
	for (size_t at = annotations->spans.count; at--;) {
		if (spans[at].id != end->span)
			continue;
		close_span(recording, &spans[at], tk_recording_time(recording, end->end_ns));
		memmove(spans + at, spans + at + 1,
			(--annotations->spans.count - at) * sizeof *spans);
		return true;
	}
	return false;
}

static bool read_counter(struct tk_recording *recording, struct tk_image *image, struct rest *rest)
{
	const struct tk_counter_record *record = take(rest, sizeof *record);
	const char *name = take_text(rest), *unit = take_text(rest);
	if (rest->failed)
		return false;
	if (!isfinite(record->value)) {
		TK_REPORT_LOSS(recording, .markers = 1);
		return true;
	}
	struct tk_counter_reading reading = {
		// A program that follows by exec has counters of its own.
		.id = tk_hash_bytes(name, strlen(name)) ^ image->process->image_id,
		.name = *name ? name : "(no name)",
		.unit = *unit ? unit : "count",
		.cumulative = record->record.flags & TK_COUNTER_CUMULATIVE,
		.value = record->value,
	};
	int64_t time_ns = tk_recording_time(recording, record->time_ns);
	tk_model_apply(recording,
		       &(struct tk_event){TK_EVENT_COUNTER, time_ns, .process = image->process,
					  .counter = reading});
	return true;
}

static bool read_name(struct tk_recording *recording, struct tk_image *image,
		      struct tk_recorded_thread *writer, struct rest *rest)
{
	const struct tk_thread_name_record *record =
		take(rest, offsetof(struct tk_thread_name_record, name));
	const char *name = take_text(rest);
	if (rest->failed)
		return false;
	struct tk_recorded_thread *thread =
		writer && writer->own_tid == record->tid
			? writer
			: tk_thread_find_own(image->process, record->tid);
	if (thread)
		tk_thread_give_name(recording, thread, name);
	else
		TK_PUSH(image->annotations.early_names, {record->tid, tk_strdup(name)});
	return true;
}

static bool read_suspension(struct tk_recording *recording, struct tk_image *image,
			    struct rest *rest)
{
	const struct tk_suspension_record *record = take(rest, sizeof *record);
	if (!record || record->depth > TK_MAX_DEPTH || record->weight_ns > TK_MAX_TIME_NS)
		return false;
	const uint64_t *frame_keys = take(rest, record->depth * sizeof *frame_keys);
	struct tk_suspension suspension = {
		.thread_name = take_text(rest),
		.start_ns = tk_recording_time(recording, record->start_ns),
		.end_ns = tk_recording_time(recording, record->end_ns),
		.weight_ns = (int64_t)record->weight_ns,
	};
	if (rest->failed)
		return false;
	suspension.stack =
		tk_image_stack(recording, image, frame_keys, record->depth,
			       record->record.flags & TK_MARKER_TRUNCATED, suspension.end_ns);
	tk_model_apply(recording,
		       &(struct tk_event){TK_EVENT_SUSPENSION, suspension.end_ns,
					  .process = image->process, .suspension = suspension});
	return true;
}

bool tk_annotations_read(struct tk_recording *recording, struct tk_image *image,
			 struct tk_recorded_thread *thread, const struct tk_record *record)
{
	struct tk_annotations *annotations = &image->annotations;
	struct rest rest = {(const char *)record, (const char *)record + record->size};
	switch (record->kind) {
	case TK_RECORD_LABEL: {
		const struct tk_label_record *label = take(&rest, sizeof *label);
		if (label)
			tk_known_labels_add(&annotations->labels, label);
		return label;
	}
	case TK_RECORD_SPAN_END: {
		const struct tk_span_end_record *end = take(&rest, sizeof *end);
		if (end && !end_span(recording, annotations, end))
			TK_PUSH(annotations->early_ends, *end);
		return end;
	}
	case TK_RECORD_MARKER:
		return read_marker(recording, image, thread, &rest);
	case TK_RECORD_COUNTER:
		return read_counter(recording, image, &rest);
	case TK_RECORD_SUSPENSION:
		return read_suspension(recording, image, &rest);
	case TK_RECORD_THREAD_NAME:
		return read_name(recording, image, thread, &rest);
	default:
		return false;
	}
}

void tk_annotations_note_loss(struct tk_image *image)
{
	for (size_t i = 0; i < image->annotations.spans.count; i++)
		image->annotations.spans.items[i].doubtful = true;
}

void tk_annotations_end_round(struct tk_recording *recording, struct tk_image *image)
{
	struct tk_annotations *annotations = &image->annotations;
	size_t kept = 0;
	for (size_t i = 0; i < annotations->early_ends.count; i++) {
		struct tk_span_end_record end = annotations->early_ends.items[i];
		if (!end_span(recording, annotations, &end) && i >= annotations->older_ends)
			annotations->early_ends.items[kept++] = end;
	}
	annotations->older_ends = annotations->early_ends.count = kept;

	kept = 0;
	for (size_t i = 0; i < annotations->early_names.count; i++) {
		struct tk_given_name given = annotations->early_names.items[i];
		struct tk_recorded_thread *thread = tk_thread_find_own(image->process, given.tid);
		if (thread && !thread->has_given_name)
			tk_thread_give_name(recording, thread, given.name);
		if (thread || i < annotations->older_names)
			free(given.name);
		else
			annotations->early_names.items[kept++] = given;
	}
	annotations->older_names = annotations->early_names.count = kept;

	if (image->shared->label_epoch != annotations->label_epoch)
		image->shared->label_epoch = annotations->label_epoch;
	if (image->shared->labels_overflowed)
		tk_profile_warn(
			recording->profile,
			"a thread of process %d had more than %d labels open; the innermost "
			"are missing",
			image->process->pid, TK_MAX_LABELS);
}

void tk_annotations_end_thread(struct tk_recording *recording, struct tk_image *image,
			       struct tk_recorded_thread *thread, int64_t time_ns)
{
	struct tk_annotations *annotations = &image->annotations;
	size_t kept = 0;
	for (size_t i = 0; i < annotations->spans.count; i++) {
		struct tk_open_span *span = &annotations->spans.items[i];
		if (thread && span->thread != thread) {
			annotations->spans.items[kept++] = *span;
		} else if (span->doubtful) {
			TK_REPORT_LOSS(recording, .markers = 1);
			free(span->fields);
		} else {
			TK_RESIZE(span->fields, span->marker.field_count + 1U);
			span->fields[span->marker.field_count++] = (struct tk_field){
				.key = tk_intern(recording->profile, "unfinished"),
				.text = tk_intern(recording->profile, "yes"),
			};
			close_span(recording, span, time_ns);
		}
	}
	annotations->spans.count = kept;
}

void tk_annotations_remap(struct tk_annotations *annotations, struct tk_copier *copier)
{
	tk_known_labels_release(&annotations->older_labels);
	annotations->older_labels = annotations->labels;
	annotations->labels = (struct tk_known_labels){0};
	annotations->label_epoch++;
	for (size_t i = 0; i < annotations->spans.count; i++) {
		struct tk_open_span *span = &annotations->spans.items[i];
		span->marker = tk_copy_marker(copier, span->marker);
		for (size_t k = 0; k < span->marker.field_count; k++)
			span->fields[k] = tk_copy_field(copier, span->fields[k]);
	}
}

// Writes a thread's markers as slices. The slices of one track must nest, so a marker that overlaps
// another in part goes on a further track of its thread.
#include "formats/perfetto/export/writer.h"

enum {
	// A marker that finds this many further tracks in use gets a new one.
	TRACKS_TRIED = 64,
	MOST_NESTED = 250, // Perfetto drops the slices past a depth of 255.
};

struct further_track {
	uint64_t uuid;
	int64_t free_from_ns;
};

struct layout {
	struct tk_pf_writer *writer;
	const struct tk_pf_out_thread *thread;
	TK_ARRAY(int64_t) open_ends_ns; // Of the slices on the thread's own track, outermost first.
	TK_ARRAY(struct further_track) tracks;
	size_t next_track;
};

static void put_field(struct tk_pf_writer *writer, const struct tk_field *field)
{
	const char *key = tk_string(writer->profile, field->key);
	TK_AUTO(buffer) struct tk_buffer value = {0};
	if (field->type <= TK_FIELD_PATH) {
		tk_pf_put_text_annotation(writer, key, tk_string(writer->profile, field->text));
	} else if (field->type == TK_FIELD_FLOW || field->type == TK_FIELD_FLOW_END) {
		tk_proto_put_fixed64(&writer->event,
				     field->type == TK_FIELD_FLOW ? TK_PF_EVENT_FLOW
								  : TK_PF_EVENT_FLOW_END,
				     (uint64_t)field->integer);
	} else {
		if (field->type == TK_FIELD_NUMBER)
			tk_proto_put_double(&value, TK_PF_ANNOTATION_DOUBLE, field->number);
		else
			tk_proto_put_varint(&value, TK_PF_ANNOTATION_SIGNED,
					    (uint64_t)field->integer);
		tk_pf_put_annotation(writer, key, &value);
	}
}

static void put_start(struct layout *layout, uint64_t track, const struct tk_marker *marker)
{
	struct tk_pf_writer *writer = layout->writer;
	const struct tk_profile *profile = writer->profile;
	tk_pf_put_name(writer, tk_string(profile, marker->name),
		       tk_string(profile, profile->categories.items[marker->category].name));
	if (marker->text.i)
		tk_pf_put_text_annotation(writer, "text", tk_string(profile, marker->text));
	for (size_t i = 0; i < marker->field_count; i++)
		put_field(writer, &layout->thread->thread->fields.items[marker->first_field + i]);
	tk_pf_put_stack(writer, marker->stack);
	tk_pf_end_event(writer, track,
			marker->end_ns == TK_NO_TIME ? TK_PF_TYPE_INSTANT : TK_PF_TYPE_BEGIN,
			marker->start_ns);
}

// Perfetto keeps events of one time in the file's order, so an end must precede the next start.
static void end_slices_by(struct layout *layout, int64_t time_ns)
{
	while (layout->open_ends_ns.count &&
	       layout->open_ends_ns.items[layout->open_ends_ns.count - 1] <= time_ns)
		tk_pf_end_event(layout->writer, layout->thread->track, TK_PF_TYPE_END,
				layout->open_ends_ns.items[--layout->open_ends_ns.count]);
}

static struct further_track *free_track(struct layout *layout, int64_t time_ns)
{
	for (size_t i = 0; i < TK_MIN(layout->tracks.count, (size_t)TRACKS_TRIED); i++) {
		layout->next_track = (layout->next_track + 1) % layout->tracks.count;
		if (layout->tracks.items[layout->next_track].free_from_ns <= time_ns)
			return &layout->tracks.items[layout->next_track];
	}
	TK_PUSH(layout->tracks, {tk_pf_put_track_below(layout->writer, layout->thread, "markers")});
	return &layout->tracks.items[layout->tracks.count - 1];
}

static void put_marker(struct layout *layout, const struct tk_marker *marker)
{
	end_slices_by(layout, marker->start_ns);
	size_t depth = layout->open_ends_ns.count;
	if (!depth ||
	    (depth < MOST_NESTED && marker->end_ns <= layout->open_ends_ns.items[depth - 1])) {
		put_start(layout, layout->thread->track, marker);
		if (marker->end_ns != TK_NO_TIME)
			TK_PUSH(layout->open_ends_ns, marker->end_ns);
		return;
	}
	struct further_track *track = free_track(layout, marker->start_ns);
	track->free_from_ns = TK_MAX(marker->start_ns, marker->end_ns);
	put_start(layout, track->uuid, marker);
	if (marker->end_ns != TK_NO_TIME)
		tk_pf_end_event(layout->writer, track->uuid, TK_PF_TYPE_END, marker->end_ns);
}

void tk_pf_put_markers(struct tk_pf_writer *writer, const struct tk_pf_out_thread *thread)
{
	struct layout layout = {writer, thread};
	for (size_t i = 0; i < thread->thread->markers.count; i++)
		put_marker(&layout, &thread->thread->markers.items[i]);
	end_slices_by(&layout, INT64_MAX);
	free(layout.open_ends_ns.items);
	free(layout.tracks.items);
}

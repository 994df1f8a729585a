// Writes Perfetto's packets, and the tables that they refer to.
#include "formats/perfetto/export/writer.h"

enum {
	SEQUENCE = 1,
	FRAMES_AS_TEXT = 32,
	LONGEST_NAME_AS_TEXT = 200,
	// The mapping of the frames that have no library. Those of libraries follow it.
	FIRST_MAPPING = 1,
};

void tk_pf_writer_release(struct tk_pf_writer *writer)
{
	tk_buffer_release(&writer->packet);
	tk_buffer_release(&writer->event);
	tk_buffer_release(&writer->interned);
	tk_map_release(&writer->defined);
	tk_strings_release(&writer->texts);
}

void tk_pf_end_packet(struct tk_pf_writer *writer, int64_t time_ns)
{
	struct tk_buffer *packet = &writer->packet;
	tk_proto_put_varint(packet, TK_PF_PACKET_SEQUENCE, SEQUENCE);
	if (time_ns != TK_NO_TIME) {
		tk_proto_put_varint(packet, TK_PF_PACKET_TIMESTAMP,
				    (uint64_t)time_ns + (uint64_t)writer->shift_ns);
		tk_proto_put_varint(packet, TK_PF_PACKET_FLAGS, TK_PF_FLAG_NEEDS_STATE);
	}
	if (writer->interned.size)
		tk_proto_put_message(packet, TK_PF_PACKET_INTERNED, &writer->interned);
	tk_proto_put_message(writer->out, TK_PF_TRACE_PACKET, packet);
}

void tk_pf_end_event(struct tk_pf_writer *writer, uint64_t track, unsigned type, int64_t time_ns)
{
	tk_proto_put_varint(&writer->event, TK_PF_EVENT_TYPE, type);
	tk_proto_put_varint(&writer->event, TK_PF_EVENT_TRACK, track);
	tk_proto_put_message(&writer->packet, TK_PF_PACKET_TRACK_EVENT, &writer->event);
	tk_pf_end_packet(writer, time_ns);
}

uint64_t tk_pf_put_track(struct tk_pf_writer *writer, uint64_t parent, const char *name,
			 struct tk_buffer *descriptor)
{
	tk_proto_put_varint(descriptor, TK_PF_TRACK_UUID, ++writer->tracks);
	tk_proto_put_number(descriptor, TK_PF_TRACK_PARENT, parent);
	if (name)
		tk_proto_put_text(descriptor, TK_PF_TRACK_NAME, name);
	tk_proto_put_message(&writer->packet, TK_PF_PACKET_TRACK, descriptor);
	tk_pf_end_packet(writer, TK_NO_TIME);
	return writer->tracks;
}

uint64_t tk_pf_put_track_below(struct tk_pf_writer *writer, const struct tk_pf_out_thread *thread,
			       const char *what)
{
	TK_AUTO(buffer) struct tk_buffer descriptor = {0};
	TK_AUTO(free)
	char *name = tk_format("%.*s %d %s", LONGEST_NAME_AS_TEXT,
			       tk_string(writer->profile, thread->thread->name), thread->tid, what);
	return tk_pf_put_track(writer, thread->track, name, &descriptor);
}

// Whether the row is yet to be defined. If so, `row` gets its id, and the caller writes the rest.
static bool starts_row(struct tk_pf_writer *writer, unsigned table, uint64_t iid,
		       struct tk_buffer *row)
{
	uint32_t *defined = tk_map_slot(&writer->defined, iid << 8 | table);
	if (*defined != TK_NONE)
		return false;
	*defined = 1;
	tk_proto_put_varint(row, TK_PF_IID, iid);
	return true;
}

static uint64_t iid_of(struct tk_pf_writer *writer, const char *text)
{
	return (uint64_t)tk_strings_intern(&writer->texts, text, strlen(text)).i + 1;
}

uint64_t tk_pf_define_text(struct tk_pf_writer *writer, unsigned table, const char *text)
{
	uint64_t iid = iid_of(writer, text);
	TK_AUTO(buffer) struct tk_buffer row = {0};
	if (starts_row(writer, table, iid, &row)) {
		tk_proto_put_text(&row, TK_PF_TEXT, text);
		tk_proto_put_message(&writer->interned, table, &row);
	}
	return iid;
}

// Perfetto wants a build id's bytes.
static uint64_t define_build_id(struct tk_pf_writer *writer, const char *digits)
{
	uint64_t iid = iid_of(writer, digits);
	TK_AUTO(buffer) struct tk_buffer row = {0}, bytes = {0};
	if (starts_row(writer, TK_PF_TABLE_BUILD_IDS, iid, &row)) {
		for (; digits[0] && digits[1]; digits += 2)
			tk_buffer_byte(&bytes, (uint8_t)strtoul((char[]){digits[0], digits[1], 0},
								NULL, 16));
		tk_proto_put_message(&row, TK_PF_TEXT, &bytes);
		tk_proto_put_message(&writer->interned, TK_PF_TABLE_BUILD_IDS, &row);
	}
	return iid;
}

// Perfetto puts a slash before each part of a path.
static uint64_t define_mapping(struct tk_pf_writer *writer, tk_library_id id)
{
	const struct tk_profile *profile = writer->profile;
	uint64_t iid = id.i == TK_NONE ? FIRST_MAPPING : FIRST_MAPPING + 1 + (uint64_t)id.i;
	TK_AUTO(buffer) struct tk_buffer row = {0};
	if (!starts_row(writer, TK_PF_TABLE_MAPPINGS, iid, &row))
		return iid;
	struct tk_library library =
		id.i == TK_NONE ? (struct tk_library){0} : *tk_library(profile, id);
	const char *path = tk_string(profile, library.path.i ? library.path : library.name);
	tk_proto_put_varint(&row, TK_PF_MAPPING_BUILD_ID,
			    define_build_id(writer, tk_string(profile, library.build_id)));
	if (*path)
		tk_proto_put_varint(
			&row, TK_PF_MAPPING_PATH_PART,
			tk_pf_define_text(writer, TK_PF_TABLE_PATHS, path + (*path == '/')));
	tk_proto_put_message(&writer->interned, TK_PF_TABLE_MAPPINGS, &row);
	return iid;
}

static uint64_t define_frame(struct tk_pf_writer *writer, tk_frame_id id)
{
	const struct tk_profile *profile = writer->profile;
	uint64_t iid = (uint64_t)id.i + 1;
	TK_AUTO(buffer) struct tk_buffer row = {0};
	if (!starts_row(writer, TK_PF_TABLE_FRAMES, iid, &row))
		return iid;
	const struct tk_frame *frame = tk_frame(profile, id);
	const struct tk_func *func = tk_func(profile, frame->func);
	tk_string_id file = frame->file.i ? frame->file : func->file;
	tk_proto_put_varint(&row, TK_PF_FRAME_FUNCTION,
			    tk_pf_define_text(writer, TK_PF_TABLE_FUNCTION_NAMES,
					      tk_string(profile, func->name)));
	tk_proto_put_varint(&row, TK_PF_FRAME_MAPPING, define_mapping(writer, func->library));
	tk_proto_put_varint(&row, TK_PF_FRAME_ADDRESS,
			    frame->address == TK_NO_ADDRESS ? 0 : frame->address);
	if (file.i)
		tk_proto_put_varint(&row, TK_PF_FRAME_SOURCE_PATH,
				    tk_pf_define_text(writer, TK_PF_TABLE_SOURCE_PATHS,
						      tk_string(profile, file)));
	tk_proto_put_number(&row, TK_PF_FRAME_LINE, frame->line);
	tk_proto_put_message(&writer->interned, TK_PF_TABLE_FRAMES, &row);
	return iid;
}

uint64_t tk_pf_define_stack(struct tk_pf_writer *writer, tk_stack_id stack)
{
	const struct tk_stack_table *stacks = &writer->profile->stacks;
	uint64_t iid = (uint64_t)stack.i + 1;
	TK_AUTO(buffer) struct tk_buffer row = {0};
	if (!starts_row(writer, TK_PF_TABLE_CALLSTACKS, iid, &row))
		return iid;
	TK_ARRAY(uint64_t) frames = {0};
	for (; stack.i != TK_NONE; stack = stacks->parent[stack.i])
		TK_PUSH(frames, define_frame(writer, stacks->frame[stack.i]));
	while (frames.count)
		tk_proto_put_varint(&row, TK_PF_CALLSTACK_FRAME, frames.items[--frames.count]);
	free(frames.items);
	tk_proto_put_message(&writer->interned, TK_PF_TABLE_CALLSTACKS, &row);
	return iid;
}

void tk_pf_put_name(struct tk_pf_writer *writer, const char *name, const char *category)
{
	tk_proto_put_varint(&writer->event, TK_PF_EVENT_NAME_IID,
			    tk_pf_define_text(writer, TK_PF_TABLE_EVENT_NAMES, name));
	tk_proto_put_varint(&writer->event, TK_PF_EVENT_CATEGORY_IID,
			    tk_pf_define_text(writer, TK_PF_TABLE_CATEGORIES, category));
}

void tk_pf_put_annotation(struct tk_pf_writer *writer, const char *key, struct tk_buffer *value)
{
	tk_proto_put_varint(value, TK_PF_ANNOTATION_NAME_IID,
			    tk_pf_define_text(writer, TK_PF_TABLE_ANNOTATION_NAMES, key));
	tk_proto_put_message(&writer->event, TK_PF_EVENT_ANNOTATION, value);
}

void tk_pf_put_text_annotation(struct tk_pf_writer *writer, const char *key, const char *text)
{
	TK_AUTO(buffer) struct tk_buffer value = {0};
	tk_proto_put_varint(&value, TK_PF_ANNOTATION_TEXT_IID,
			    tk_pf_define_text(writer, TK_PF_TABLE_ANNOTATION_TEXTS, text));
	tk_pf_put_annotation(writer, key, &value);
}

// The stack is an argument, innermost frame first. Newer releases of Perfetto have a field for it,
// but older ones report that field as an error in the trace.
void tk_pf_put_stack(struct tk_pf_writer *writer, tk_stack_id stack)
{
	const struct tk_profile *profile = writer->profile;
	if (stack.i == TK_NONE)
		return;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (int i = 0; i < FRAMES_AS_TEXT && stack.i != TK_NONE; i++) {
		const struct tk_func *func = tk_func(profile, tk_stack_frame(profile, stack)->func);
		const char *name = tk_string(profile, func->name);
		tk_buffer_text(&text, i ? "\n" : "");
		tk_buffer_put(&text, name, strnlen(name, LONGEST_NAME_AS_TEXT));
		stack = profile->stacks.parent[stack.i];
	}
	tk_buffer_text(&text, stack.i == TK_NONE ? "" : "\n...");
	tk_pf_put_text_annotation(writer, "stack", tk_buffer_string(&text));
}

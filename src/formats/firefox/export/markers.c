// Writes markers for the Firefox Profiler, with one schema for each list of fields that occurs.
#include "base/hash.h"
#include "formats/firefox/export/writer.h"

#define TEXT_KEY "text"

static const char *const formats[] = {
	[TK_FIELD_TEXT] = "unique-string", [TK_FIELD_URL] = "url",
	[TK_FIELD_PATH] = "file-path",     [TK_FIELD_INTEGER] = "integer",
	[TK_FIELD_BYTES] = "bytes",        [TK_FIELD_DURATION] = "duration",
	[TK_FIELD_FLOW] = "flow-id",       [TK_FIELD_FLOW_END] = "terminating-flow-id",
	[TK_FIELD_NUMBER] = "decimal",
};

static const struct tk_field *field_at(const struct tk_thread *thread,
				       const struct tk_marker *marker, size_t i)
{
	return &thread->fields.items[marker->first_field + i];
}

// A field may not take a key that the payload needs for itself.
static void put_key(struct tk_fx_writer *writer, const struct tk_field *field)
{
	const char *key = tk_string(writer->profile, field->key);
	if (!strcmp(key, "type") || !strcmp(key, "cause") || !strcmp(key, TEXT_KEY))
		tk_buffer_printf(writer->out, "\"%s_\"", key);
	else
		tk_put_json_string(writer->out, key);
}

static uint32_t schema_of(struct tk_fx_writer *writer, const struct tk_thread *thread,
			  const struct tk_marker *marker)
{
	uint64_t hash = !marker->text.i;
	for (size_t i = 0; i < marker->field_count; i++)
		hash = tk_hash_add(hash, tk_hash_pair(field_at(thread, marker, i)->key.i,
						      field_at(thread, marker, i)->type));
	uint32_t *row = tk_map_slot(&writer->schema_rows, hash);
	if (*row == TK_NONE) {
		*row = (uint32_t)writer->schemas.count;
		TK_PUSH(writer->schemas, {thread, marker});
	}
	return *row;
}

static void put_value(struct tk_fx_writer *writer, const struct tk_field *field)
{
	if (field->type == TK_FIELD_TEXT) {
		tk_fx_put_string_index(writer, tk_string(writer->profile, field->text));
	} else if (field->type <= TK_FIELD_PATH) {
		tk_put_json_string(writer->out, tk_string(writer->profile, field->text));
	} else if (field->type == TK_FIELD_FLOW || field->type == TK_FIELD_FLOW_END) {
		TK_AUTO(free) char *id = tk_format("%llx", (unsigned long long)field->integer);
		tk_fx_put_string_index(writer, id);
	} else if (field->type == TK_FIELD_DURATION) {
		tk_put_number(writer->out, (double)field->integer / 1e6);
	} else if (field->type == TK_FIELD_NUMBER) {
		tk_put_number(writer->out, field->number);
	} else {
		tk_put_integer(writer->out, field->integer);
	}
}

static void put_payload(struct tk_fx_writer *writer, const struct tk_thread *thread,
			const struct tk_marker *marker)
{
	struct tk_buffer *out = writer->out;
	tk_buffer_printf(out, "{\"type\":\"tokay%u\"", schema_of(writer, thread, marker));
	if (marker->text.i) {
		tk_buffer_text(out, ",\"" TEXT_KEY "\":");
		tk_fx_put_string_index(writer, tk_string(writer->profile, marker->text));
	}
	if (marker->stack.i != TK_NONE)
		tk_buffer_printf(out, ",\"cause\":{\"stack\":%u}", marker->stack.i);
	for (size_t i = 0; i < marker->field_count; i++) {
		tk_buffer_byte(out, ',');
		put_key(writer, field_at(thread, marker, i));
		tk_buffer_byte(out, ':');
		put_value(writer, field_at(thread, marker, i));
	}
	tk_buffer_byte(out, '}');
}

void tk_fx_put_markers(struct tk_fx_writer *writer, const struct tk_thread *thread)
{
	struct tk_buffer *out = writer->out;
	TK_AUTO(free)
	const struct tk_marker **rows = TK_NEW(const struct tk_marker *, thread->markers.count);
	size_t count = 0;
	for (size_t i = 0; i < thread->markers.count; i++)
		if (!tk_fx_is_derived_jank(&thread->markers.items[i]))
			rows[count++] = &thread->markers.items[i];
	tk_buffer_text(out, "\"markers\":{");
	TK_FX_COLUMN(out, "name", i, count,
		     tk_fx_put_string_index(writer, tk_string(writer->profile, rows[i]->name)));
	TK_FX_COLUMN(out, "startTime", i, count, tk_fx_put_ms(out, rows[i]->start_ns));
	TK_FX_COLUMN(out, "endTime", i, count,
		     rows[i]->end_ns == TK_NO_TIME ? tk_buffer_text(out, "null")
						   : tk_fx_put_ms(out, rows[i]->end_ns));
	TK_FX_COLUMN(out, "phase", i, count, tk_put_integer(out, rows[i]->end_ns != TK_NO_TIME));
	TK_FX_COLUMN(out, "category", i, count, tk_put_integer(out, rows[i]->category));
	TK_FX_COLUMN(out, "data", i, count, put_payload(writer, thread, rows[i]));
	tk_fx_put_length(out, count);
}

// A recording's markers are few and its author's own, so they are shown on the timeline too.
static void put_schema(struct tk_fx_writer *writer, size_t row)
{
	struct tk_buffer *out = writer->out;
	struct tk_fx_out_schema schema = writer->schemas.items[row];
	bool recorded = !strcmp(tk_string(writer->profile, writer->profile->format), "tokay");
	tk_buffer_printf(
		out, "{\"name\":\"tokay%zu\",\"display\":[\"marker-chart\",\"marker-table\"%s],",
		row, recorded ? ",\"timeline-overview\"" : "");
	if (schema.marker->text.i) {
		tk_fx_put_member(out, "chartLabel", "{marker.data." TEXT_KEY "}");
		tk_fx_put_member(out, "tableLabel", "{marker.data." TEXT_KEY "}");
	}
	tk_buffer_text(out, "\"fields\":[");
	if (schema.marker->text.i)
		tk_buffer_text(out, "{\"key\":\"" TEXT_KEY
				    "\",\"label\":\"Text\",\"format\":\"unique-string\"}");
	for (size_t i = 0; i < schema.marker->field_count; i++) {
		const struct tk_field *field = field_at(schema.thread, schema.marker, i);
		tk_buffer_text(out, i || schema.marker->text.i ? ",{" : "{");
		tk_fx_put_member(out, "label", tk_string(writer->profile, field->key));
		tk_fx_put_member(out, "format", formats[field->type]);
		tk_buffer_text(out, "\"key\":");
		put_key(writer, field);
		tk_buffer_byte(out, '}');
	}
	tk_buffer_text(out, "]}");
}

void tk_fx_put_schemas(struct tk_fx_writer *writer)
{
	TK_FX_COLUMN(writer->out, "markerSchema", i, writer->schemas.count, put_schema(writer, i));
}

// Writes markers for the Firefox Profiler, with one schema for each list of fields that occurs.
#include <stdio.h>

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

// A field may not take a key that the payload needs for itself. Free it.
static char *key_of(const struct tk_fx_writer *writer, const struct tk_field *field)
{
	const char *key = tk_string(writer->profile, field->key);
	bool taken = !strcmp(key, "type") || !strcmp(key, "cause") || !strcmp(key, TEXT_KEY);
	return tk_format("%s%s", key, taken ? "_" : "");
}

// The same as it stands between quotes, since the JSON writer takes keys as they are.
static char *escaped_key_of(const struct tk_fx_writer *writer, const struct tk_field *field)
{
	TK_AUTO(free) char *key = key_of(writer, field);
	TK_AUTO(buffer) struct tk_buffer quoted = {0};
	tk_put_json_string(&quoted, key);
	return tk_strndup(quoted.data + 1, quoted.size - 2);
}

static void put_schema_name(struct tk_json *json, const char *key, size_t row)
{
	char name[32];
	snprintf(name, sizeof name, "tokay%zu", row);
	tk_json_text(json, key, name);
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

static void put_field(struct tk_fx_writer *writer, const struct tk_field *field)
{
	TK_AUTO(free) char *key = escaped_key_of(writer, field);
	if (field->type == TK_FIELD_TEXT) {
		tk_fx_put_string_index(writer, key, tk_string(writer->profile, field->text));
	} else if (field->type <= TK_FIELD_PATH) {
		tk_json_text(writer->json, key, tk_string(writer->profile, field->text));
	} else if (field->type == TK_FIELD_FLOW || field->type == TK_FIELD_FLOW_END) {
		TK_AUTO(free) char *id = tk_format("%llx", (unsigned long long)field->integer);
		tk_fx_put_string_index(writer, key, id);
	} else if (field->type == TK_FIELD_DURATION) {
		tk_json_ms(writer->json, key, (double)field->integer);
	} else if (field->type == TK_FIELD_NUMBER) {
		tk_json_number(writer->json, key, field->number);
	} else {
		tk_json_integer(writer->json, key, field->integer);
	}
}

static void put_payload(struct tk_fx_writer *writer, const struct tk_thread *thread,
			const struct tk_marker *marker)
{
	struct tk_json *json = writer->json;
	tk_json_object(json, NULL);
	put_schema_name(json, "type", schema_of(writer, thread, marker));
	if (marker->text.i)
		tk_fx_put_string_index(writer, TEXT_KEY, tk_string(writer->profile, marker->text));
	if (marker->stack.i != TK_NONE) {
		tk_json_object(json, "cause");
		tk_json_integer(json, "stack", marker->stack.i);
		tk_json_end_object(json);
	}
	for (size_t i = 0; i < marker->field_count; i++)
		put_field(writer, field_at(thread, marker, i));
	tk_json_end_object(json);
}

void tk_fx_put_markers(struct tk_fx_writer *writer, const struct tk_thread *thread)
{
	struct tk_json *json = writer->json;
	TK_AUTO(free)
	const struct tk_marker **rows = TK_NEW(const struct tk_marker *, thread->markers.count);
	size_t count = 0;
	for (size_t i = 0; i < thread->markers.count; i++)
		if (!tk_fx_is_derived_jank(&thread->markers.items[i]))
			rows[count++] = &thread->markers.items[i];
	tk_json_object(json, "markers");
	TK_FX_COLUMN(
		json, "name", i, count,
		tk_fx_put_string_index(writer, NULL, tk_string(writer->profile, rows[i]->name)));
	TK_FX_COLUMN(json, "startTime", i, count, tk_fx_put_ms(json, NULL, rows[i]->start_ns));
	TK_FX_COLUMN(json, "endTime", i, count,
		     rows[i]->end_ns == TK_NO_TIME ? tk_fx_put_null(json, NULL)
						   : tk_fx_put_ms(json, NULL, rows[i]->end_ns));
	TK_FX_COLUMN(json, "phase", i, count,
		     tk_json_integer(json, NULL, rows[i]->end_ns != TK_NO_TIME));
	TK_FX_COLUMN(json, "category", i, count, tk_json_integer(json, NULL, rows[i]->category));
	TK_FX_COLUMN(json, "data", i, count, put_payload(writer, thread, rows[i]));
	tk_fx_end_table(json, count);
}

static void describe_field(struct tk_json *json, const char *key, const char *label,
			   enum tk_field_type type)
{
	tk_json_object(json, NULL);
	tk_json_text(json, "key", key);
	tk_json_text(json, "label", label);
	tk_json_text(json, "format", formats[type]);
	tk_json_end_object(json);
}

// A recording's markers are few and its author's own, so they are shown on the timeline too.
static void put_schema(struct tk_fx_writer *writer, size_t row)
{
	static const char *const places[] = {"marker-chart", "marker-table", "timeline-overview"};
	struct tk_json *json = writer->json;
	struct tk_fx_out_schema schema = writer->schemas.items[row];
	bool recorded = !strcmp(tk_string(writer->profile, writer->profile->format), "tokay");
	tk_json_object(json, NULL);
	put_schema_name(json, "name", row);
	TK_FX_COLUMN(json, "display", i, TK_COUNT(places) - !recorded,
		     tk_json_text(json, NULL, places[i]));
	if (schema.marker->text.i) {
		tk_json_text(json, "chartLabel", "{marker.data." TEXT_KEY "}");
		tk_json_text(json, "tableLabel", "{marker.data." TEXT_KEY "}");
	}
	tk_json_array(json, "fields");
	if (schema.marker->text.i)
		describe_field(json, TEXT_KEY, "Text", TK_FIELD_TEXT);
	for (size_t i = 0; i < schema.marker->field_count; i++) {
		const struct tk_field *field = field_at(schema.thread, schema.marker, i);
		TK_AUTO(free) char *key = key_of(writer, field);
		describe_field(json, key, tk_string(writer->profile, field->key), field->type);
	}
	tk_json_end_array(json);
	tk_json_end_object(json);
}

void tk_fx_put_schemas(struct tk_fx_writer *writer)
{
	TK_FX_COLUMN(writer->json, "markerSchema", i, writer->schemas.count, put_schema(writer, i));
}

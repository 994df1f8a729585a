// Marker schemas, which give a payload's fields their types and the marker its text.
#include "formats/firefox/schemas.h"

#include "base/text.h"

#define NAME_SLOT "{marker.name}"
#define DATA_SLOT "{marker.data."

enum {
	LONGEST_LABEL_BYTES = 1000,
};

// The type of a field that is a point in time, until the profile's time 0 is known.
#define FIELD_TIME ((enum tk_field_type)UINT8_MAX)

static const struct format {
	const char *name;
	enum tk_field_type type;
	bool indexed; // A number is an index into the string table.
	double scale;
} formats[] = {
	{"unique-string", TK_FIELD_TEXT, .indexed = true},
	{"flow-id", TK_FIELD_FLOW, .indexed = true},
	{"terminating-flow-id", TK_FIELD_FLOW_END, .indexed = true},
	{"time", FIELD_TIME},
	{"url", TK_FIELD_URL},
	{"file-path", TK_FIELD_PATH},
	{"bytes", TK_FIELD_BYTES, .scale = 1},
	{"duration", TK_FIELD_DURATION, .scale = 1e6},
	{"seconds", TK_FIELD_DURATION, .scale = 1e6}, // Shown in seconds, but stored in ms.
	{"milliseconds", TK_FIELD_DURATION, .scale = 1e6},
	{"microseconds", TK_FIELD_DURATION, .scale = 1e3},
	{"nanoseconds", TK_FIELD_DURATION, .scale = 1},
};

static uint64_t field_key(tk_string_id type, tk_string_id key)
{
	return (uint64_t)type.i << 32 | key.i;
}

static void add_format(struct tk_fx_schemas *schemas, struct tk_profile *profile, const char *type,
		       const char *key, const char *format)
{
	uint64_t field = field_key(tk_intern(profile, type), tk_intern(profile, key));
	for (uint32_t i = 0; i < TK_COUNT(formats); i++)
		if (!strcmp(formats[i].name, format))
			*tk_map_slot(&schemas->formats, field) = i;
}

static void add_label(struct tk_fx_schemas *schemas, struct tk_profile *profile, const char *type,
		      const char *label)
{
	// A marker's name is always shown beside its text.
	if (!strncmp(label, NAME_SLOT, strlen(NAME_SLOT)))
		label += strlen(NAME_SLOT) + strspn(label + strlen(NAME_SLOT), " -:—");
	if (*label && strlen(label) < LONGEST_LABEL_BYTES)
		*tk_map_slot(&schemas->labels, tk_intern(profile, type).i) =
			tk_intern(profile, label).i;
}

static void add_schema(struct tk_fx_schemas *schemas, struct tk_profile *profile,
		       const struct tk_json_value *schema)
{
	const char *type = tk_json_get_text(schema, "name");
	add_label(schemas, profile, type, tk_json_get_text(schema, "chartLabel"));
	add_label(schemas, profile, type, tk_json_get_text(schema, "tableLabel"));
	const struct tk_json_value *fields = tk_json_get(schema, "fields");
	TK_JSON_EACH(field, fields ? fields : tk_json_get(schema, "data"))
		add_format(schemas, profile, type, tk_json_get_text(field, "key"),
			   tk_json_get_text(field, "format"));
}

// The Firefox Profiler knows these types itself, so files need no schema for them.
static void add_built_in(struct tk_fx_schemas *schemas, struct tk_profile *profile)
{
	add_label(schemas, profile, "Text", "{marker.data.name}");
	add_label(schemas, profile, "UserTiming", "{marker.data.name}");
	add_label(schemas, profile, "DOMEvent", "{marker.data.eventType}");
	add_label(schemas, profile, "IPC", "{marker.data.messageType}");
	add_label(schemas, profile, "Network", "{marker.data.URI}");
	add_format(schemas, profile, "Network", "URI", "url");
	add_format(schemas, profile, "Network", "RedirectURI", "url");
	add_format(schemas, profile, "Network", "count", "bytes");
	static const char *const phases[] = {
		"fetchStart",    "domainLookupStart",     "domainLookupEnd", "connectStart",
		"tcpConnectEnd", "secureConnectionStart", "connectEnd",      "requestStart",
		"responseStart", "responseEnd",
	};
	for (size_t i = 0; i < TK_COUNT(phases); i++)
		add_format(schemas, profile, "Network", phases[i], "time");
	add_format(schemas, profile, "JS allocation", "size", "bytes");
	add_format(schemas, profile, "Native allocation", "size", "bytes");
}

void tk_fx_schemas_load(struct tk_fx_schemas *schemas, struct tk_fx_file *file)
{
	add_built_in(schemas, file->profile);
	for (size_t i = 0; i < file->processes.count; i++)
		TK_JSON_EACH(schema, tk_json_get(file->processes.items[i]->meta, "markerSchema"))
			add_schema(schemas, file->profile, schema);
}

void tk_fx_schemas_release(struct tk_fx_schemas *schemas)
{
	tk_map_release(&schemas->formats);
	tk_map_release(&schemas->labels);
	tk_buffer_release(&schemas->text);
}

// A value that does not fit its format keeps its plain type.
static void apply_format(struct tk_fx_file *file, const struct tk_fx_code *code,
			 const struct format *format, struct tk_field *field)
{
	double number = tk_field_number(field);
	if (format->scale) {
		if (fabs(number * format->scale) < (double)TK_MAX_TIME_NS)
			*field = (struct tk_field){field->key, format->type,
						   .integer = tk_import_ns(number, format->scale)};
		return;
	}
	const char *text = format->indexed ? tk_fx_string(file, code, number) : NULL;
	if (field->type == TK_FIELD_TEXT)
		text = tk_string(file->profile, field->text);
	if (text && format->type <= TK_FIELD_PATH)
		*field = (struct tk_field){field->key, format->type,
					   .text = tk_intern(file->profile, text)};
	else if (text)
		*field = (struct tk_field){field->key, format->type, .integer = tk_flow_id(text)};
}

static void put_field(struct tk_buffer *out, const struct tk_profile *profile,
		      const struct tk_field *field)
{
	if (field->type <= TK_FIELD_PATH) {
		tk_buffer_text(out, tk_string(profile, field->text));
	} else if (field->type == TK_FIELD_FLOW || field->type == TK_FIELD_FLOW_END) {
		tk_buffer_printf(out, "%llx", (unsigned long long)field->integer);
	} else if (field->type == TK_FIELD_DURATION) {
		tk_put_number(out, (double)field->integer / TK_NS_PER_MS);
		tk_buffer_text(out, " ms");
	} else {
		tk_put_number(out, tk_field_number(field));
	}
}

// Writes the first or the second quoted text of " ? 'a' : 'b'".
static void put_choice(struct tk_buffer *out, const char *at, const char *end, bool first)
{
	int quotes = 0;
	for (; at < end; at++) {
		if (*at == '\'')
			quotes++;
		else if (quotes == (first ? 1 : 3))
			tk_buffer_byte(out, (uint8_t)*at);
	}
}

// `at` to `end` is what follows "{marker.data.": a key, and perhaps a choice. False if the marker
// lacks the field that it is to show.
static bool put_slot(struct tk_buffer *out, struct tk_fx_file *file, const struct tk_marker *marker,
		     const char *at, const char *end)
{
	const char *choice = memmem(at, (size_t)(end - at), " ?", 2);
	tk_string_id key = tk_strings_intern(&file->profile->strings, at,
					     (size_t)((choice ? choice : end) - at));
	const struct tk_field *field = tk_marker_log_field(&file->log, marker, key);
	if (choice)
		put_choice(out, choice, end,
			   field &&
				   (field->type <= TK_FIELD_PATH ? field->text.i : field->integer));
	else if (field)
		put_field(out, file->profile, field);
	return choice || field;
}

// A label such as "CPU = {marker.data.cpu}" says nothing of a marker that has none of its fields.
static void put_label(struct tk_buffer *out, struct tk_fx_file *file,
		      const struct tk_marker *marker, const char *label)
{
	bool filled = !strstr(label, DATA_SLOT);
	for (const char *open, *close; (open = strchr(label, '{')) && (close = strchr(open, '}'));
	     label = close + 1) {
		tk_buffer_put(out, label, (size_t)(open - label));
		if (!strncmp(open, DATA_SLOT, strlen(DATA_SLOT)))
			filled |= put_slot(out, file, marker, open + strlen(DATA_SLOT), close);
		else if (!strncmp(open, NAME_SLOT, strlen(NAME_SLOT)))
			tk_buffer_text(out, tk_string(file->profile, marker->name));
	}
	tk_buffer_text(out, label);
	if (!filled)
		out->size = 0;
}

void tk_fx_schemas_apply(struct tk_fx_schemas *schemas, struct tk_fx_file *file,
			 const struct tk_fx_code *code, tk_string_id type, struct tk_marker *marker)
{
	for (size_t i = 0; i < marker->field_count; i++) {
		struct tk_field *field = &file->log.fields.items[marker->first_field + i];
		uint32_t format = tk_map_get(&schemas->formats, field_key(type, field->key));
		if (format != TK_NONE && formats[format].type != FIELD_TIME)
			apply_format(file, code, &formats[format], field);
	}
	tk_string_id label = {tk_map_get(&schemas->labels, type.i)};
	if (label.i == TK_NONE)
		return;
	schemas->text.size = 0;
	put_label(&schemas->text, file, marker, tk_string(file->profile, label));
	marker->text = tk_intern(file->profile, tk_buffer_string(&schemas->text));
}

static bool is_time(const struct tk_fx_schemas *schemas, const struct tk_profile *profile,
		    tk_string_id type, tk_string_id key)
{
	uint32_t format = tk_map_get(&schemas->formats, field_key(type, key));
	if (format != TK_NONE)
		return formats[format].type == FIELD_TIME;
	return !strcmp(tk_string(profile, key), "startTime") ||
	       !strcmp(tk_string(profile, key), "endTime");
}

void tk_fx_shift_time_fields(const struct tk_fx_schemas *schemas, struct tk_fx_file *file,
			     tk_string_id type, const struct tk_marker *marker, int64_t shift_ns)
{
	for (size_t i = 0; i < marker->field_count; i++) {
		struct tk_field *field = &file->log.fields.items[marker->first_field + i];
		if (field->type != TK_FIELD_INTEGER && field->type != TK_FIELD_NUMBER)
			continue;
		// Firefox writes 0 for a step of a request that did not happen.
		int64_t time_ns = tk_import_ns(tk_field_number(field), TK_NS_PER_MS);
		if (time_ns && time_ns <= TK_MAX_TIME_NS &&
		    is_time(schemas, file->profile, type, field->key))
			*field = (struct tk_field){field->key, FIELD_TIME,
						   .integer = time_ns + shift_ns};
	}
}

void tk_fx_move_time_fields(struct tk_profile *profile, int64_t origin_ns)
{
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		for (size_t row = 0; row < thread->fields.count; row++) {
			struct tk_field *field = &thread->fields.items[row];
			if (field->type == FIELD_TIME)
				*field = (struct tk_field){
					field->key, TK_FIELD_NUMBER,
					.number = (double)(field->integer - origin_ns) /
						  TK_NS_PER_MS};
		}
	}
}

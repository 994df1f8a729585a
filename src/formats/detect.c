// Tells a file's format by its content, or else what kind of file it is.
#include "formats/detect.h"

#include "formats/other_files.h"

#define ROW(name) extern const struct tk_importer tk_import_##name;
#include "import_table.inc"
#undef ROW

static const struct tk_importer *const importers[] = {
#define ROW(name) &tk_import_##name,
#include "import_table.inc"
#undef ROW
	NULL,
};

#define SPACE " \t\r\n"
#define SEE_FORMATS "; docs/formats.md lists what tokay reads"

enum {
	HEAD_BYTES = 64 * 1024,
	MAX_KEYS_NAMED = 4,
};

// Text has few control characters, and JSON none but white space.
static bool is_binary(const char *head, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if ((uint8_t)head[i] < '\t')
			return true;
	return false;
}

// A folded stack may start with a bracket too, as in "[unknown];main 1".
static bool starts_json(const char *head)
{
	const char *first = head + strspn(head, SPACE);
	if (*first != '{' && *first != '[')
		return false;
	const char *second = first + 1 + strspn(first + 1, SPACE);
	if (*first == '{')
		return strchr("\"}", *second);
	size_t digits = strspn(second, "-.0123456789");
	return digits ? second[digits] == ',' : !!strchr("{[\"]", *second);
}

// The length of the blank and comment lines that the text starts with.
static size_t measure_comments(const char *head)
{
	const char *at = head + strspn(head, SPACE);
	while (*at == '#' || !strncmp(at, "//", 2)) {
		at += strcspn(at, "\n");
		at += strspn(at, SPACE);
	}
	return (size_t)(at - head);
}

// A last CR may be half of a CRLF.
static bool has_only_cr_endings(const char *head, size_t size)
{
	return strcspn(head, "\n") == size && memchr(head, '\r', size - 1);
}

static const struct tk_importer *importer_of_key(const char *key, size_t length)
{
	for (const struct tk_importer *const *it = importers; *it; it++)
		for (const char *const *known = (*it)->json_keys; known && *known; known++)
			if (strlen(*known) == length && !memcmp(*known, key, length))
				return *it;
	return NULL;
}

static struct tokay_error *detect_json(struct tk_json_reader *json, const struct tk_importer **out)
{
	if (tk_json_peek(json) == TK_JSON_ARRAY) {
		tk_json_read_array(json);
		if (tk_json_item(json) && tk_json_peek(json) == TK_JSON_OBJECT)
			*out = importer_of_key("[", 1);
		return *out ? NULL : tk_error("is a JSON array, but not a profile" SEE_FORMATS);
	}

	TK_AUTO(buffer) struct tk_buffer keys = {0};
	const char *other = NULL;
	tk_json_read_object(json);
	for (int seen = 0; tk_json_key(json); seen++) {
		if (!tk_json_is(json, "[") && (*out = importer_of_key(json->text, json->length)))
			return NULL;
		if (seen < MAX_KEYS_NAMED)
			tk_buffer_printf(&keys, "%s\"%.*s\"", seen ? ", " : " with the keys ",
					 (int)TK_MIN(json->length, (size_t)40), json->text);
		bool certain = false;
		const char *kind = tk_describe_json_file(json->text, json->length, &certain);
		other = kind ? kind : other;
		if (certain)
			break;
		tk_json_skip(json);
	}
	if (other)
		return tk_error("looks like %s", other);
	if (json->error)
		return TK_TAKE(json->error);
	return tk_error("is a JSON object%s, but not a profile" SEE_FORMATS,
			tk_buffer_string(&keys));
}

// Asks either the JSON formats or the others.
static enum tk_match best_match(const char *head, size_t size, bool json,
				const struct tk_importer **out)
{
	enum tk_match best = TK_MATCH_NO;
	*out = NULL;
	for (const struct tk_importer *const *it = importers; *it; it++) {
		if (!(*it)->recognise || json != !(*it)->read)
			continue;
		enum tk_match match = (*it)->recognise(head, size);
		if (match > best) {
			best = match;
			*out = *it;
		}
	}
	return best;
}

static struct tokay_error *describe_unknown(const char *head, size_t size)
{
	if (memchr(head, 0, size))
		return tk_error("is binary data of an unknown kind" SEE_FORMATS);
	const char *line = head + strspn(head, SPACE);
	if (!*line)
		return tk_error("holds nothing but white space; was the profile saved?");
	return tk_error("is text that starts with '%.*s', but not a profile" SEE_FORMATS,
			(int)TK_MIN(strcspn(line, "\r\n"), (size_t)40), line);
}

// An importer that is sure comes first, then the files that are known to be something else, and
// only then an importer that may fit.
static struct tokay_error *detect_other_than_json(const char *head, size_t size,
						  const struct tk_importer **out)
{
	enum tk_match match = best_match(head, size, false, out);
	if (match == TK_MATCH_SURE)
		return NULL;
	// Some signatures are plain letters, which a function's name could hold.
	bool binary = is_binary(head, size);
	const char *other = binary || !match ? tk_describe_binary_file(head, size) : NULL;
	if (!other && !binary)
		other = tk_describe_text_file(head, size);
	if (other)
		return tk_error("looks like %s", other);
	return match ? NULL : describe_unknown(head, size);
}

struct tokay_error *tk_detect(struct tk_input *in, const struct tk_importer **out)
{
	*out = NULL;
	size_t size = tk_input_peek(in, HEAD_BYTES);
	if (!size)
		return tk_error("%s; was the profile saved?",
				tk_input_is_packed(in) ? "is empty once unpacked" : "is empty");
	if (has_only_cr_endings(in->at, size))
		tk_input_end_lines_at_cr(in);
	size_t comments = measure_comments(in->at);
	if (!starts_json(in->at + comments))
		return detect_other_than_json(in->at, size, out);
	// Another format may start as JSON does: a report after a line of JSON, or a protobuf
	// message.
	if (best_match(in->at, size, false, out) == TK_MATCH_SURE)
		return NULL;

	struct tokay_error *error = NULL;
	if (best_match(in->at, size, true, out) != TK_MATCH_SURE) {
		TK_AUTO(json) struct tk_json_reader json = {.in = in};
		tk_input_hold(in);
		in->at += comments;
		*out = NULL;
		error = detect_json(&json, out);
		tk_input_rewind(in);
	}
	in->at += comments;
	return error;
}

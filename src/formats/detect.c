// Tells a file's format by its content, or else what kind of file it is.
#include "formats/detect.h"

#include <strings.h>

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
#define FORMATS                                                                               \
	"tokay reads its own recordings, Firefox profiles, Chrome traces, .cpuprofile, perf " \
	"script text, folded stacks, pprof, speedscope and JFR"
#define UNPACK "unpack it, and open the profile in it"
#define PICTURE(kind) kind ", not a profile; open the profile that it was drawn from"
#define PERF_DATA "raw perf.data; convert it: perf script -i FILE | tokay top -"
#define MAGIC(offset, bytes, message)                     \
	{                                                 \
		offset, bytes, sizeof(bytes) - 1, message \
	}

enum {
	HEAD_BYTES = 64 * 1024,
	MOST_KEYS_NAMED = 4,
};

static const struct {
	size_t offset;
	const char *bytes;
	size_t size;
	const char *message;
} other_files[] = {
	MAGIC(0, "PERFILE2", PERF_DATA),
	MAGIC(0, "2ELIFREP", PERF_DATA),
	MAGIC(0, "\177ELF",
	      "a program, library or core dump; to profile a program: tokay record -- PROGRAM"),
	MAGIC(0, "#!/", "a script; to profile it: tokay record -- SCRIPT"),
	MAGIC(0, "\xca\xfe\xba\xbe", "a Java class; to profile it: tokay record -- java CLASS"),
	MAGIC(0, "JAVA PROFILE 1",
	      "a Java heap dump, which has no samples; record with tokay or JFR"),
	MAGIC(0, "SIMPLEPERF", "a simpleperf report; convert it with gecko_profile_generator.py"),
	MAGIC(0, "# callgrind format",
	      "Callgrind output, which has no whole stacks; use KCachegrind"),
	MAGIC(0, "gmon\1", "gprof output, which has no whole stacks; use gprof"),
	MAGIC(0, "go 1.", "a Go execution trace; convert it: go tool trace -pprof=sched FILE"),
	MAGIC(0, "PK\3\4", "a zip archive; " UNPACK),
	MAGIC(257, "ustar", "a tar archive; " UNPACK),
	MAGIC(0, "7z\xbc\xaf", "a 7-Zip archive; " UNPACK),
	MAGIC(0, "\3757zXZ", "xz data; unpack it: xz -dc FILE | tokay top -"),
	MAGIC(4, "1AY&SY", "bzip2 data; unpack it: bzip2 -dc FILE | tokay top -"),
	MAGIC(0, "\4\x22\x4d\x18", "LZ4 data; unpack it: lz4 -dc FILE | tokay top -"),
	MAGIC(0, "\x1f\x8b", "a file that was packed too many times over; unpack it first"),
	MAGIC(0, "\x28\xb5\x2f\xfd", "a file that was packed too many times over; unpack it first"),
	MAGIC(0, "\x89PNG", PICTURE("a PNG image")),
	MAGIC(0, "\xff\xd8\xff", PICTURE("a JPEG image")),
	MAGIC(0, "GIF8", PICTURE("a GIF image")),
	MAGIC(8, "WEBPVP8", PICTURE("a WebP image")),
	MAGIC(0, "%PDF-", PICTURE("a PDF document")),
	MAGIC(0, "SQLite format 3", "an SQLite database, not a profile; " FORMATS),
	MAGIC(0, "version https://git-lfs", "a Git LFS pointer; get the file itself: git lfs pull"),
};

static const char *describe_markup(const char *text)
{
	text += strspn(text, SPACE);
	if (!strncasecmp(text, "<!doctype html", 14) || !strncasecmp(text, "<html", 5))
		return "an HTML page, not a profile; open it in a browser, or download the profile "
		       "that it shows";
	bool xml = !strncmp(text, "<?xml", 5);
	if (!strncmp(text, "<svg", 4) || (xml && strstr(text, "<svg")))
		return PICTURE("an SVG image");
	return xml ? "XML, not a profile; " FORMATS : NULL;
}

static const char *describe_other_file(const char *head, size_t size)
{
	for (size_t i = 0; i < TK_COUNT(other_files); i++)
		if (size >= other_files[i].offset + other_files[i].size &&
		    !memcmp(head + other_files[i].offset, other_files[i].bytes,
			    other_files[i].size))
			return other_files[i].message;
	return describe_markup(head);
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
		return *out ? NULL : tk_error("is a JSON array, but not a profile; " FORMATS);
	}

	TK_AUTO(buffer) struct tk_buffer keys = {0};
	tk_json_read_object(json);
	for (int seen = 0; tk_json_key(json); seen++) {
		if (!tk_json_is(json, "[") && (*out = importer_of_key(json->text, json->length)))
			return NULL;
		if (seen < MOST_KEYS_NAMED)
			tk_buffer_printf(&keys, "%s\"%.*s\"", seen ? ", " : " with the keys ",
					 (int)TK_MIN(json->length, (size_t)40), json->text);
		if (tk_json_is(json, "snapshot"))
			return tk_error(
				"looks like a V8 heap snapshot, which has no samples; record "
				"a CPU profile: node --cpu-prof");
		tk_json_skip(json);
	}
	if (json->error)
		return TK_TAKE(json->error);
	return tk_error("is a JSON object%s, but not a profile; " FORMATS, tk_buffer_string(&keys));
}

static const struct tk_importer *best_match(const char *head, size_t size)
{
	const struct tk_importer *found = NULL;
	enum tk_match best = TK_MATCH_NO;
	for (const struct tk_importer *const *it = importers; *it; it++) {
		enum tk_match match = (*it)->recognise ? (*it)->recognise(head, size) : TK_MATCH_NO;
		if (match > best) {
			best = match;
			found = *it;
		}
	}
	return found;
}

static struct tokay_error *describe_unknown(const char *head, size_t size)
{
	if (memchr(head, 0, size))
		return tk_error("is binary data of a kind that tokay does not know; " FORMATS);
	const char *line = head + strspn(head, SPACE);
	if (!*line)
		return tk_error("holds nothing but white space; was the profile saved?");
	return tk_error("is text that starts with '%.*s', but not a profile; " FORMATS,
			(int)TK_MIN(strcspn(line, "\r\n"), (size_t)40), line);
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
	if (starts_json(in->at + comments)) {
		TK_AUTO(json) struct tk_json_reader json = {.in = in};
		tk_input_hold(in);
		in->at += comments;
		struct tokay_error *error = detect_json(&json, out);
		tk_input_rewind(in);
		in->at += comments;
		return error;
	}
	const char *other = describe_other_file(in->at, size);
	if (other)
		return tk_error("looks like %s", other);
	*out = best_match(in->at, size);
	return *out ? NULL : describe_unknown(in->at, size);
}

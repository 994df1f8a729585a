// Reads JSON as a stream. The zero byte after the input's window ends every scan, so the loops need
// no other bound.
#include "formats/json/reader.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "formats/input/limits.h"
#include "formats/json/tokens.h"

enum {
	LONGEST_NUMBER_BYTES = 512,
};

void tk_json_release(struct tk_json_reader *json)
{
	tk_error_destroy(TK_TAKE(json->error));
	tk_buffer_release(&json->unescaped);
}

void tk_json_fail(struct tk_json_reader *json, const char *format, ...)
{
	if (json->error)
		return;
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *message = tk_vformat(format, args);
	va_end(args);
	json->error = tk_error("byte %" PRIu64 ": %s", tk_input_error_offset(json->in), message);
}

static void fail_cut(struct tk_json_reader *json)
{
	json->cut |= !json->error;
	json->in->at = json->in->end;
	tk_json_fail(json, "the JSON is cut short");
}

static void fail_expecting(struct tk_json_reader *json, const char *what)
{
	if (json->error)
		return;
	if (!tk_input_peek(json->in, 1))
		fail_cut(json);
	tk_input_peek(json->in, 20);
	int shown = (int)TK_MIN(strcspn(json->in->at, "\r\n"), (size_t)20);
	tk_json_fail(json, "expected %s in the JSON, found '%.*s'", what, shown,
		     shown ? json->in->at : "");
}

static char skip_space(struct tk_input *in)
{
	do {
		char *at = in->at;
		while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
			at++;
		in->at = at;
	} while (in->at == in->end && tk_input_fill(in));
	return *in->at;
}

// The first byte of the next token; 0 at the end, or after a failure.
TK_INLINE char next_byte(struct tk_json_reader *json)
{
	if (TK_UNLIKELY(json->error))
		return 0;
	char byte = *json->in->at;
	return TK_LIKELY((uint8_t)byte > ' ') ? byte : skip_space(json->in);
}

bool tk_json_at_end(struct tk_json_reader *json)
{
	return !next_byte(json) && !tk_input_left(json->in);
}

enum tk_json_type tk_json_peek(struct tk_json_reader *json)
{
	switch (next_byte(json)) {
	case '{':
		return TK_JSON_OBJECT;
	case '[':
		return TK_JSON_ARRAY;
	case '"':
		return TK_JSON_STRING;
	case 't':
	case 'f':
		return TK_JSON_BOOL;
	case '-':
	case '0' ... '9':
		return TK_JSON_NUMBER;
	default:
		return TK_JSON_NULL;
	}
}

static void read_word(struct tk_json_reader *json, const char *word, const char *expected)
{
	if (json->error)
		return;
	size_t length = strlen(word), left = tk_input_peek(json->in, length);
	if (memcmp(json->in->at, word, TK_MIN(length, left)) != 0)
		fail_expecting(json, expected);
	else if (left < length)
		fail_cut(json);
	else
		json->in->at += length;
}

// Python writes NaN and Infinity where JavaScript writes null.
static void read_null(struct tk_json_reader *json, const char *expected)
{
	char byte = next_byte(json);
	read_word(json, byte == 'N' ? "NaN" : byte == 'I' ? "Infinity" : "null", expected);
}

TK_INLINE void enter(struct tk_json_reader *json, char bracket, const char *expected)
{
	json->first = true;
	json->empty = next_byte(json) != bracket;
	if (TK_UNLIKELY(json->empty))
		read_word(json, "null", expected);
	else
		json->in->at++;
}

// A comma before the closing bracket is accepted: programs that stream a trace leave one.
TK_INLINE bool has_next(struct tk_json_reader *json, char bracket)
{
	bool first = json->first;
	json->first = false;
	if (TK_UNLIKELY(json->empty))
		return json->empty = false;
	char byte = next_byte(json);
	if (!first && byte == ',') {
		json->in->at++;
		byte = next_byte(json);
	} else if (!first && byte != bracket) {
		fail_expecting(json, bracket == ']' ? "',' or ']'" : "',' or '}'");
		return false;
	}
	if (TK_UNLIKELY(!byte))
		fail_expecting(json, "a value");
	json->in->at += byte == bracket;
	return byte && byte != bracket;
}

void tk_json_read_object(struct tk_json_reader *json)
{
	json->in->expansion.extra_bytes += TK_SLOW_PART_BYTES;
	enter(json, '{', "an object");
}

void tk_json_read_array(struct tk_json_reader *json)
{
	enter(json, '[', "an array");
}

bool tk_json_item(struct tk_json_reader *json)
{
	return has_next(json, ']');
}

// Reads until the whole string is in the window, and returns the length between its quotes.
static size_t measure_string(struct tk_json_reader *json, bool *escaped)
{
	struct tk_input *in = json->in;
	for (size_t size = 1;;) {
		const char *at = in->at + size;
		while (*at != '"' && *at != '\\' && *at)
			at++;
		size = (size_t)(at - in->at);
		if (*at == '"')
			return size - 1;
		if (at + 1 < in->end) {
			*escaped |= *at == '\\';
			size += *at == '\\' ? 2 : 1;
		} else if (size > TK_MAX_TOKEN_BYTES) {
			tk_json_fail(json, "a string is longer than the limit of %zu MiB",
				     TK_MAX_TOKEN_BYTES >> 20);
			return 0;
		} else if (!tk_input_fill(in)) {
			fail_cut(json);
			return 0;
		}
	}
}

static void read_string(struct tk_json_reader *json, bool wanted)
{
	bool escaped = false;
	size_t length = measure_string(json, &escaped);
	json->text = "";
	json->length = 0;
	if (json->error)
		return;
	const char *text = json->in->at + 1;
	if (escaped && wanted) {
		json->unescaped.size = 0;
		if (!tk_json_unescape(&json->unescaped, text, length))
			tk_json_fail(json, "a string has an escape that JSON does not know");
		json->text = tk_buffer_string(&json->unescaped);
		json->length = json->unescaped.size;
	} else {
		json->text = text;
		json->length = length;
	}
	json->in->at += length + 2;
}

void tk_json_read_string(struct tk_json_reader *json)
{
	if (next_byte(json) == '"') {
		read_string(json, true);
		return;
	}
	read_word(json, "null", "a string");
	json->text = "";
	json->length = 0;
}

bool tk_json_key(struct tk_json_reader *json)
{
	if (!has_next(json, '}'))
		return false;
	if (*json->in->at != '"') {
		fail_expecting(json, "a key");
		return false;
	}
	read_string(json, true);
	// The search for the colon may refill the window that the key is in, so copy the key.
	if (TK_UNLIKELY(*json->in->at != ':') && json->text != json->unescaped.data) {
		json->unescaped.size = 0;
		tk_buffer_put(&json->unescaped, json->text, json->length);
		json->text = tk_buffer_string(&json->unescaped);
	}
	if (next_byte(json) == ':')
		json->in->at++;
	else
		fail_expecting(json, "':'");
	return !json->error;
}

double tk_json_read_number(struct tk_json_reader *json)
{
	struct tk_input *in = json->in;
	char byte = next_byte(json);
	if (byte != '-' && !tk_json_is_digit(byte)) {
		read_null(json, "a number");
		return NAN;
	}
	if (TK_UNLIKELY(tk_input_left(in) < LONGEST_NUMBER_BYTES))
		tk_input_peek(in, LONGEST_NUMBER_BYTES);
	if (TK_UNLIKELY(in->at[1] == 'I' && byte == '-')) {
		read_word(json, "-Infinity", "a number");
		return json->error ? NAN : -INFINITY;
	}
	double number;
	const char *end = tk_json_scan_number(in->at, &number, &in->expansion.extra_bytes);
	size_t length = (size_t)(end - in->at);
	if (TK_UNLIKELY(length >= LONGEST_NUMBER_BYTES))
		tk_json_fail(json, "a number is too long");
	else if (TK_UNLIKELY(end == in->end)) // Its last digits may be missing.
		fail_cut(json);
	else if (TK_UNLIKELY(!tk_json_is_digit(end[-1])))
		fail_expecting(json, "a number");
	else
		in->at += length;
	return json->error ? NAN : number;
}

bool tk_json_read_bool(struct tk_json_reader *json)
{
	char byte = next_byte(json);
	read_word(json, byte == 't' ? "true" : byte == 'f' ? "false" : "null", "true or false");
	return byte == 't' && !json->error;
}

// Reads a value that has no brackets, or enters one that has, and returns its type.
static enum tk_json_type skip_or_enter(struct tk_json_reader *json)
{
	enum tk_json_type type = tk_json_peek(json);
	if (type == TK_JSON_OBJECT)
		tk_json_read_object(json);
	else if (type == TK_JSON_ARRAY)
		tk_json_read_array(json);
	else if (type == TK_JSON_STRING)
		read_string(json, false);
	else if (type == TK_JSON_NUMBER)
		tk_json_read_number(json);
	else if (type == TK_JSON_BOOL)
		tk_json_read_bool(json);
	else
		read_null(json, "a value");
	return type;
}

bool tk_json_check_nesting(struct tk_json_reader *json, size_t depth)
{
	if (depth > TK_MAX_JSON_NESTING)
		tk_json_fail(json, "the JSON nests deeper than the limit of %d levels",
			     TK_MAX_JSON_NESTING);
	return !json->error;
}

void tk_json_skip(struct tk_json_reader *json)
{
	TK_ARRAY(bool) is_object = {0};
	do {
		enum tk_json_type type = skip_or_enter(json);
		if (type >= TK_JSON_ARRAY && tk_json_check_nesting(json, is_object.count + 1))
			TK_PUSH(is_object, type == TK_JSON_OBJECT);
		while (is_object.count &&
		       !(is_object.items[is_object.count - 1] ? tk_json_key(json)
							      : tk_json_item(json)))
			is_object.count--;
	} while (is_object.count);
	free(is_object.items);
}

// Most of a large profile is rows of bare numbers. Returns 0, having consumed nothing, for any
// other row.
TK_INLINE size_t read_plain_row(struct tk_input *in, double *numbers, size_t count)
{
	const char *at = in->at;
	size_t length = 0;
	do {
		at++;
		if (TK_UNLIKELY(length == count))
			return 0;
		if (tk_json_is_digit(*at)) {
			at = tk_json_scan_number(at, &numbers[length], &in->expansion.extra_bytes);
			if (TK_UNLIKELY(!tk_json_is_digit(at[-1])))
				return 0;
		} else if (in->end - at > 5 && !memcmp(at, "null", 4)) {
			numbers[length] = NAN;
			at += 4;
		} else if (in->end - at > 5 && !memcmp(at, "false", 5)) {
			numbers[length] = 0;
			at += 5;
		} else {
			return 0;
		}
		length++;
	} while (*at == ',');
	if (*at != ']')
		return 0;
	in->at += at + 1 - in->at;
	return length;
}

double tk_json_numeric(struct tk_json_reader *json)
{
	enum tk_json_type type = tk_json_peek(json);
	if (type == TK_JSON_NUMBER)
		return tk_json_read_number(json);
	if (type == TK_JSON_BOOL)
		return tk_json_read_bool(json);
	tk_json_skip(json);
	return NAN;
}

size_t tk_json_row(struct tk_json_reader *json, double *numbers, size_t count)
{
	size_t length = next_byte(json) == '[' ? read_plain_row(json->in, numbers, count) : 0;
	if (length)
		return length;
	for (tk_json_read_array(json); tk_json_item(json);) {
		double number = tk_json_numeric(json);
		if (length < count)
			numbers[length++] = number;
	}
	return length;
}

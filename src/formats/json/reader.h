// Reads JSON as a stream: the caller asks for the value that it expects next.
//
//	for (tk_json_read_object(json); tk_json_key(json);) {
//		if (tk_json_is(json, "weights"))
//			for (tk_json_read_array(json); tk_json_item(json);)
//				sum += tk_json_read_number(json);
//		else
//			tk_json_skip(json);
//	}
//
// After the first failure every loop ends and every value is empty, so one check covers a record.
// `null` is accepted for any type: as an empty object, array or string, false, or NaN.
#pragma once

#include "formats/input/input.h"

enum tk_json_type {
	TK_JSON_NULL, // Also after a failure.
	TK_JSON_BOOL,
	TK_JSON_NUMBER,
	TK_JSON_STRING,
	TK_JSON_ARRAY,
	TK_JSON_OBJECT,
};

// Set `in`, and zero the rest.
struct tk_json_reader {
	struct tk_input *in;
	struct tokay_error *error; // The first failure, with its offset.
	bool cut;                  // That failure is that the input ends inside a value.

	// The last key or string, unescaped. It is NOT followed by a zero byte, and lasts only
	// until the next call that reads.
	const char *text;
	size_t length;

	// The rest is private.
	bool first;
	bool empty;
	struct tk_buffer unescaped;
};

// Frees what the reader holds, but not its input. TK_AUTO(json) calls it.
void tk_json_release(struct tk_json_reader *json);
#define tk_auto_json tk_json_release

// Fails with "byte N: MESSAGE", unless the reader has failed already.
void tk_json_fail(struct tk_json_reader *json, const char *format, ...) TK_PRINTF(2, 3);

// The type of the next value, which stays unread.
enum tk_json_type tk_json_peek(struct tk_json_reader *json);
// Whether nothing but white space is left.
bool tk_json_at_end(struct tk_json_reader *json);

void tk_json_read_object(struct tk_json_reader *json);
// Reads the next key into `text`, or leaves the object. The key's value must then be read.
bool tk_json_key(struct tk_json_reader *json);

void tk_json_read_array(struct tk_json_reader *json);
// Whether there is another item, which must then be read; if not, leaves the array.
bool tk_json_item(struct tk_json_reader *json);

double tk_json_read_number(struct tk_json_reader *json);
bool tk_json_read_bool(struct tk_json_reader *json);
// Reads a string into `text`.
void tk_json_read_string(struct tk_json_reader *json);
void tk_json_skip(struct tk_json_reader *json);

// Reads any value as a number: a boolean is 0 or 1, and any other type is NaN.
double tk_json_numeric(struct tk_json_reader *json);
// Reads an array of those, keeps the first `count`, and returns how many it kept.
size_t tk_json_row(struct tk_json_reader *json, double *numbers, size_t count);

// For callers that follow nested values themselves. Fails past the limit, and returns false.
bool tk_json_check_nesting(struct tk_json_reader *json, size_t depth);

// Whether the last key or string is `text`.
TK_INLINE bool tk_json_is(const struct tk_json_reader *json, const char *text)
{
	return json->length == strlen(text) && !memcmp(json->text, text, json->length);
}

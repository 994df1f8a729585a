// Writes JSON, minding the commas. `key` is NULL inside an array and at the top; it is not escaped.
#pragma once

#include <stdint.h>

#include "base/buffer.h"

// Start it as {.out = buffer}.
struct tk_json {
	struct tk_buffer *out;
	bool needs_comma;
};

void tk_json_object(struct tk_json *json, const char *key);
void tk_json_end_object(struct tk_json *json);
void tk_json_array(struct tk_json *json, const char *key);
void tk_json_end_array(struct tk_json *json);

// NULL is written as null.
void tk_json_text(struct tk_json *json, const char *key, const char *text);
void tk_json_number(struct tk_json *json, const char *key, double value);
void tk_json_integer(struct tk_json *json, const char *key, int64_t value);
void tk_json_bool(struct tk_json *json, const char *key, bool value);
// Nanoseconds, written as milliseconds.
void tk_json_ms(struct tk_json *json, const char *key, double ns);

// One small JSON value, held whole, for records whose keys may come in any order.
#pragma once

#include "base/arena.h"
#include "formats/json/reader.h"

struct tk_json_value {
	enum tk_json_type type;
	const char *key; // In an object.
	union {
		double number; // Also 0 or 1, for a boolean.
		const char *text;
		struct tk_json_value *children;
	};
	struct tk_json_value *next;
};

// Reads the next value into `arena`. After a failure it holds what was read until then.
struct tk_json_value *tk_json_tree(struct tk_json_reader *json, struct tk_arena *arena);

// All of these accept NULL, and a value of any type.

// The first member or item; follow `next` for the rest.
const struct tk_json_value *tk_json_first(const struct tk_json_value *value);
const struct tk_json_value *tk_json_get(const struct tk_json_value *object, const char *key);
// NaN unless it is a number or a boolean.
double tk_json_as_number(const struct tk_json_value *value);
// Empty unless it is a string.
const char *tk_json_as_text(const struct tk_json_value *value);

TK_INLINE double tk_json_get_number(const struct tk_json_value *object, const char *key)
{
	return tk_json_as_number(tk_json_get(object, key));
}

TK_INLINE const char *tk_json_get_text(const struct tk_json_value *object, const char *key)
{
	return tk_json_as_text(tk_json_get(object, key));
}

#define TK_JSON_EACH(child, value) \
	for (const struct tk_json_value *child = tk_json_first(value); child; child = child->next)

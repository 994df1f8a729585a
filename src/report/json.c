// Writes JSON, minding the commas.
#include "report/json.h"

#include "base/text.h"

static struct tk_buffer *begin(struct tk_json *json, const char *key)
{
	if (json->needs_comma)
		tk_buffer_byte(json->out, ',');
	json->needs_comma = true;
	if (key) {
		tk_buffer_byte(json->out, '"');
		tk_buffer_text(json->out, key);
		tk_buffer_text(json->out, "\":");
	}
	return json->out;
}

void tk_json_object(struct tk_json *json, const char *key)
{
	tk_buffer_byte(begin(json, key), '{');
	json->needs_comma = false;
}

void tk_json_end_object(struct tk_json *json)
{
	tk_buffer_byte(json->out, '}');
	json->needs_comma = true;
}

void tk_json_array(struct tk_json *json, const char *key)
{
	tk_buffer_byte(begin(json, key), '[');
	json->needs_comma = false;
}

void tk_json_end_array(struct tk_json *json)
{
	tk_buffer_byte(json->out, ']');
	json->needs_comma = true;
}

void tk_json_text(struct tk_json *json, const char *key, const char *text)
{
	if (text)
		tk_put_json_string(begin(json, key), text);
	else
		tk_buffer_text(begin(json, key), "null");
}

void tk_json_number(struct tk_json *json, const char *key, double value)
{
	tk_put_number(begin(json, key), value);
}

void tk_json_integer(struct tk_json *json, const char *key, int64_t value)
{
	tk_put_integer(begin(json, key), value);
}

void tk_json_bool(struct tk_json *json, const char *key, bool value)
{
	tk_buffer_text(begin(json, key), value ? "true" : "false");
}

void tk_json_ms(struct tk_json *json, const char *key, double ns)
{
	tk_json_number(json, key, ns / 1e6);
}

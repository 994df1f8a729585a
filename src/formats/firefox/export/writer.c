// The small pieces of JSON that a processed profile is made of.
#include "formats/firefox/export/writer.h"

void tk_fx_end_table(struct tk_json *json, size_t length)
{
	tk_json_integer(json, "length", (int64_t)length);
	tk_json_end_object(json);
}

// tk_json_ms() goes through a double, which is several times slower for a column of millions.
void tk_fx_put_ms(struct tk_json *json, const char *key, int64_t ns)
{
	if (ns < 0) {
		tk_json_ms(json, key, (double)ns);
		return;
	}
	int64_t fraction = ns % 1000000;
	tk_json_integer(json, key, ns / 1000000);
	if (fraction)
		tk_buffer_byte(json->out, '.');
	for (int64_t place = 100000; fraction; fraction %= place, place /= 10)
		tk_buffer_byte(json->out, (uint8_t)('0' + fraction / place));
}

void tk_fx_put_null(struct tk_json *json, const char *key)
{
	tk_json_text(json, key, NULL);
}

void tk_fx_put_optional(struct tk_json *json, uint32_t number, uint32_t none)
{
	if (number == none)
		tk_fx_put_null(json, NULL);
	else
		tk_json_integer(json, NULL, number);
}

void tk_fx_put_empty_array(struct tk_json *json, const char *key)
{
	tk_json_array(json, key);
	tk_json_end_array(json);
}

void tk_fx_put_string_index(struct tk_fx_writer *writer, const char *key, const char *text)
{
	tk_json_integer(writer->json, key,
			tk_strings_intern(&writer->strings, text, strlen(text)).i);
}

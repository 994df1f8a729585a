// The small pieces of JSON that a processed profile is made of.
#include "formats/firefox/export/writer.h"

void tk_fx_put_length(struct tk_buffer *out, size_t length)
{
	tk_buffer_printf(out, "\"length\":%zu},", length);
}

void tk_fx_put_ms(struct tk_buffer *out, int64_t ns)
{
	if (ns < 0)
		tk_buffer_byte(out, '-');
	int64_t size = llabs(ns), fraction = size % 1000000;
	tk_put_integer(out, size / 1000000);
	if (fraction)
		tk_buffer_byte(out, '.');
	for (int64_t place = 100000; fraction; fraction %= place, place /= 10)
		tk_buffer_byte(out, (uint8_t)('0' + fraction / place));
}

void tk_fx_put_member(struct tk_buffer *out, const char *key, const char *text)
{
	tk_put_json_string(out, key);
	tk_buffer_byte(out, ':');
	tk_put_json_string(out, text);
	tk_buffer_byte(out, ',');
}

void tk_fx_put_string_index(struct tk_fx_writer *writer, const char *text)
{
	tk_put_integer(writer->out, tk_strings_intern(&writer->strings, text, strlen(text)).i);
}

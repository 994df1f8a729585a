// Writes untrusted names so that they stay text.
#include "base/text.h"

#include <math.h>
#include <stdio.h>

enum {
	REPLACEMENT = 0xfffd,
};

uint32_t tk_utf8_next(const char **text, const char *end)
{
	const uint8_t *at = (const uint8_t *)(*text)++;
	if (at[0] < 0x80)
		return at[0];
	int extra = at[0] >= 0xf0 ? 3 : at[0] >= 0xe0 ? 2 : 1;
	if (at[0] < 0xc2 || at[0] > 0xf4 || end - *text < extra)
		return REPLACEMENT;

	uint32_t character = at[0] & (0x3fU >> extra);
	for (int i = 1; i <= extra; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return REPLACEMENT;
		character = character << 6 | (at[i] & 0x3fU);
	}
	static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
	bool surrogate = character >= 0xd800 && character <= 0xdfff;
	if (character < smallest[extra] || character > 0x10ffff || surrogate)
		return REPLACEMENT;
	*text += extra;
	return character;
}

void tk_put_utf8(struct tk_buffer *out, uint32_t character)
{
	if (character < 0x80) {
		tk_buffer_byte(out, (uint8_t)character);
		return;
	}
	int extra = character >= 0x10000 ? 3 : character >= 0x800 ? 2 : 1;
	tk_buffer_byte(out, (uint8_t)(0xff80U >> extra | character >> (6 * extra)));
	while (extra--)
		tk_buffer_byte(out, (uint8_t)(0x80 | (character >> (6 * extra) & 0x3f)));
}

static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0);
}

static bool changes_layout(uint32_t c)
{
	return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void tk_put_json_string(struct tk_buffer *out, const char *text)
{
	tk_buffer_byte(out, '"');
	for (const char *end = text + strlen(text); text < end;) {
		uint32_t c = tk_utf8_next(&text, end);
		bool opens_markup = c == '<' && (*text == '/' || *text == '!');
		if (c == '"' || c == '\\')
			tk_buffer_put(out, (char[]){'\\', (char)c}, 2);
		else if (is_control(c) || changes_layout(c) || opens_markup)
			tk_buffer_printf(out, "\\u%04x", c);
		else
			tk_put_utf8(out, c);
	}
	tk_buffer_byte(out, '"');
}

void tk_put_xml_text(struct tk_buffer *out, const char *text)
{
	for (const char *end = text + strlen(text); text < end;) {
		uint32_t c = tk_utf8_next(&text, end);
		if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'')
			tk_buffer_printf(out, "&#%u;", c);
		else if (is_control(c))
			tk_buffer_printf(out, "\\x%02x", c);
		else
			tk_put_utf8(out, c == 0xfffe || c == 0xffff ? REPLACEMENT : c);
	}
}

void tk_put_terminal_text(struct tk_buffer *out, const char *text)
{
	for (const char *end = text + strlen(text); text < end;) {
		uint32_t c = tk_utf8_next(&text, end);
		if (is_control(c))
			tk_buffer_printf(out, "\\x%02x", c);
		else if (changes_layout(c))
			tk_buffer_printf(out, "\\u%04x", c);
		else
			tk_put_utf8(out, c);
	}
}

void tk_put_integer(struct tk_buffer *out, int64_t value)
{
	char digits[20];
	size_t start = sizeof digits;
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	do
		digits[--start] = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		digits[--start] = '-';
	tk_buffer_put(out, digits + start, sizeof digits - start);
}

void tk_put_number(struct tk_buffer *out, double value)
{
	if (!isfinite(value))
		value = 0;
	if (fabs(value) < 0x1p63 && value == (double)(int64_t)value) {
		tk_put_integer(out, (int64_t)value);
		return;
	}
	char text[32];
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	tk_buffer_text(out, text);
}

const char *tk_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

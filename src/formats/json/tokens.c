// Turns JSON's numbers and escapes into their values.
#include "formats/json/tokens.h"

#include <ctype.h>

#include "base/text.h"

const char *tk_json_scan_any_number(const char *text, double *number)
{
	const char *end = text + strspn(text, "+-.0123456789Ee");
	char *parsed;
	*number = strtod(text, &parsed);
	// Stop on the first byte that makes no sense, unless the number may only be unfinished.
	if (parsed < end && tk_json_is_digit(end[-1]) && parsed > text)
		return parsed;
	return parsed == text && tk_json_is_digit(end[-1]) ? text + 1 : end;
}

static bool read_code_unit(const char *text, const char *end, uint32_t *unit)
{
	if (end - text < 6 || text[0] != '\\' || text[1] != 'u')
		return false;
	*unit = 0;
	for (int i = 2; i < 6; i++) {
		int digit = (uint8_t)text[i];
		if (!isxdigit(digit))
			return false;
		*unit = *unit << 4 |
			(uint32_t)(digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
	}
	return true;
}

// A zero would end the name early, so it is replaced, as half of a surrogate pair is.
static const char *unescape_unicode(struct tk_buffer *out, const char *text, const char *end)
{
	uint32_t unit, low;
	if (!read_code_unit(text, end, &unit))
		return NULL;
	text += 6;
	if (unit >> 10 == 0x36 && read_code_unit(text, end, &low) && low >> 10 == 0x37) {
		unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
		text += 6;
	}
	tk_put_utf8(out, !unit || unit >> 11 == 0x1b ? 0xfffd : unit);
	return text;
}

bool tk_json_unescape(struct tk_buffer *out, const char *text, size_t length)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	for (const char *end = text + length; text;) {
		const char *escape = memchr(text, '\\', (size_t)(end - text));
		tk_buffer_put(out, text, (size_t)((escape ? escape : end) - text));
		if (!escape)
			return true;
		const char *letter = memchr(letters, escape[1], sizeof letters - 1);
		if (letter)
			tk_buffer_put(out, &meanings[letter - letters], 1);
		text = letter ? escape + 2 : unescape_unicode(out, escape, end);
	}
	return false;
}

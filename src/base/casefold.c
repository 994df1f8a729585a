// Puts text in lower case, whatever the user's locale.
#include "base/casefold.h"

#include <locale.h>
#include <wctype.h>

#include "base/text.h"

static uint32_t lower_beyond_ascii(uint32_t character)
{
	static _Atomic(locale_t) unicode;
	if (!unicode)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	return unicode ? (uint32_t)towlower_l(character, unicode) : character;
}

const char *tk_casefold(struct tk_buffer *scratch, const char *text)
{
	scratch->size = 0;
	for (const char *end = text + strlen(text); text < end;) {
		char c = *text;
		if (c & 0x80) {
			tk_put_utf8(scratch, lower_beyond_ascii(tk_utf8_next(&text, end)));
			continue;
		}
		tk_buffer_byte(scratch, (uint8_t)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c));
		text++;
	}
	return tk_buffer_string(scratch);
}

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

// Lowers eight ASCII letters at a time, and returns how many bytes it did.
static size_t lower_ascii_words(char *to, const char *from, size_t size)
{
	const uint64_t ones = UINT64_MAX / 0xff, tops = 0x80 * ones;
	size_t done = 0;
	for (uint64_t word; done + sizeof word <= size; done += sizeof word) {
		memcpy(&word, from + done, sizeof word);
		if (word & tops)
			break;
		word |= ((word + (0x80 - 'A') * ones) & ~(word + (0x7f - 'Z') * ones) & tops) >> 2;
		memcpy(to + done, &word, sizeof word);
	}
	return done;
}

const char *tk_casefold(struct tk_buffer *scratch, const char *text)
{
	size_t size = strlen(text);
	const char *end = text + size;
	scratch->size = 0;
	scratch->size = lower_ascii_words(tk_buffer_reserve(scratch, size), text, size);
	for (text += scratch->size; text < end;) {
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

// Colours, measures and wraps text for a terminal.
#include "report/style.h"

#include "base/alloc.h"
#include "base/text.h"

const char *tk_ink_of(const char *color)
{
	// Blue, the program's own code, stays plain: it is what people came to read.
	static const char *const inks[][2] = {
		{"green", TK_GREEN},   {"lightgreen", TK_GREEN},  {"orange", TK_YELLOW},
		{"yellow", TK_YELLOW}, {"brown", TK_YELLOW},      {"purple", "35"},
		{"magenta", "35"},     {"lightblue", TK_CYAN},    {"red", TK_RED},
		{"lightred", TK_RED},  {"transparent", TK_FAINT},
	};
	for (size_t i = 0; i < TK_COUNT(inks); i++)
		if (!strcmp(inks[i][0], color))
			return inks[i][1];
	return NULL;
}

void tk_put_inked(struct tk_buffer *out, struct tk_style style, const char *ink, const char *text)
{
	if (style.color && ink && *text)
		tk_buffer_printf(out, "\033[%sm%s\033[0m", ink, text);
	else
		tk_buffer_text(out, text);
}

// Not wcwidth(), which depends on the locale.
static unsigned width_of(uint32_t character)
{
	static const struct {
		uint32_t first, last, width;
	} ranges[] = {
		{0x300, 0x36f, 0},     {0x1100, 0x115f, 2}, {0x200b, 0x200f, 0},
		{0x2e80, 0xa4cf, 2},   {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2},
		{0xfe00, 0xfe0f, 0},   {0xff00, 0xff60, 2}, {0x1f300, 0x1faff, 2},
		{0x20000, 0x3fffd, 2},
	};
	for (size_t i = 0; i < TK_COUNT(ranges) && character >= ranges[i].first; i++)
		if (character <= ranges[i].last)
			return ranges[i].width;
	return 1;
}

size_t tk_text_width(const char *text)
{
	size_t width = 0;
	for (const char *end = text + strlen(text); text < end;)
		width += width_of(tk_utf8_next(&text, end));
	return width;
}

size_t tk_text_fit(const char *text, size_t width)
{
	const char *end = text + strlen(text), *fits = text;
	size_t used = 0;
	for (const char *at = text; at < end; fits = at) {
		used += width_of(tk_utf8_next(&at, end));
		if (used > width)
			break;
	}
	return (size_t)(fits - text);
}

// The space to break the text at, or NULL if the rest goes on this line.
static char *find_break(char *text, unsigned width)
{
	size_t fits = width ? tk_text_fit(text, width) : strlen(text);
	if (!text[fits])
		return NULL;
	for (size_t at = fits; at; at--)
		if (text[at] == ' ')
			return text + at;
	return strchr(text + fits, ' ');
}

void tk_put_line(struct tk_buffer *out, struct tk_style style, const char *ink, const char *format,
		 ...)
{
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *text = tk_vformat(format, args);
	va_end(args);
	TK_AUTO(buffer) struct tk_buffer safe = {0};
	tk_put_terminal_text(&safe, text);
	tk_buffer_string(&safe);

	for (char *line = safe.data; line;) {
		char *rest = find_break(line, style.width);
		if (rest)
			*rest++ = '\0';
		tk_put_inked(out, style, ink, line);
		tk_buffer_byte(out, '\n');
		line = rest;
	}
}

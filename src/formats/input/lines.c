// Reads an input line by line.
#include "formats/input/lines.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "formats/input/limits.h"

// Where the next line ends, or NULL if there is none.
static char *find_line_end(struct tk_lines *lines)
{
	struct tk_input *in = lines->in;
	for (size_t searched = 0;;) {
		char *newline = memchr(in->at + searched, '\n', tk_input_left(in) - searched);
		if (newline)
			return newline;
		searched = tk_input_left(in);
		if (searched > TK_MAX_TOKEN_BYTES && !in->error)
			in->error = tk_error("line %" PRIu64 " is longer than the limit of %zu MiB",
					     lines->number + 1, TK_MAX_TOKEN_BYTES >> 20);
		if (in->error || !tk_input_fill(in))
			return searched && !in->error && !in->cut ? in->end : NULL;
	}
}

bool tk_lines_next(struct tk_lines *lines)
{
	struct tk_input *in = lines->in;
	char *end = find_line_end(lines);
	if (!end)
		return false;
	lines->text = in->at;
	lines->unterminated = end == in->end;
	in->at = end + !lines->unterminated;
	while (end > lines->text && end[-1] == '\r')
		end--;
	*end = 0;
	lines->length = (size_t)(end - lines->text);
	lines->number++;
	if (lines->length < TK_LEAST_LINE_BYTES)
		in->expansion.extra_bytes += TK_LEAST_LINE_BYTES - 1 - lines->length;
	return true;
}

struct tokay_error *tk_lines_error(const struct tk_lines *lines, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *message = tk_vformat(format, args);
	va_end(args);
	return tk_error("line %" PRIu64 ": %s", lines->number, message);
}

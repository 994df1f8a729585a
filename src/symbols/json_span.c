// Picks values out of JSON that is all in memory.
#include "symbols/json_span.h"

#include <ctype.h>

#include "base/text.h"

static void skip_separators(struct tk_cursor *in)
{
	while (tk_cursor_left(in) && (isspace(*in->at) || *in->at == ',' || *in->at == ':'))
		in->at++;
}

// Moves past the closing quote: the first that follows an even number of backslashes.
static void skip_string(struct tk_cursor *in)
{
	for (const uint8_t *start = in->at, *quote;
	     (quote = memchr(in->at, '"', tk_cursor_left(in)));) {
		const uint8_t *run = quote;
		while (run > start && run[-1] == '\\')
			run--;
		in->at = quote + 1;
		if ((quote - run) % 2 == 0)
			return;
	}
	in->failed = true;
}

bool tk_json_span_next(struct tk_cursor *items, struct tk_cursor *out)
{
	skip_separators(items);
	*out = *items;
	if (items->failed || !tk_cursor_left(items))
		return false;
	bool is_word = !strchr("\"[{", *items->at);
	size_t depth = 0;
	do {
		uint8_t byte = tk_cursor_u8(items);
		if (byte == '"' && !items->failed)
			skip_string(items);
		depth += byte == '[' || byte == '{';
		depth -= depth && (byte == ']' || byte == '}');
	} while (!items->failed && depth);
	while (is_word && tk_cursor_left(items) && !isspace(*items->at) && *items->at != ',')
		items->at++;
	out->end = items->at;
	return !items->failed;
}

struct tk_cursor tk_json_span_inside(struct tk_cursor value, char opening)
{
	value.failed |= tk_cursor_left(&value) < 2 || *value.at != (uint8_t)opening;
	if (!value.failed) {
		value.at++;
		value.end--;
	}
	return value;
}

bool tk_json_span_members(struct tk_cursor object, const char *const *keys, size_t count,
			  struct tk_cursor *out)
{
	for (size_t i = 0; i < count; i++)
		out[i] = (struct tk_cursor){.failed = true};
	struct tk_cursor whole, key, value;
	if (!tk_json_span_next(&object, &whole))
		return false;
	struct tk_cursor in = tk_json_span_inside(whole, '{');
	while (tk_json_span_next(&in, &key) && tk_json_span_next(&in, &value)) {
		key = tk_json_span_inside(key, '"');
		for (size_t i = 0; !key.failed && i < count; i++)
			if (tk_cursor_left(&key) == strlen(keys[i]) &&
			    !memcmp(key.at, keys[i], strlen(keys[i])))
				out[i] = value;
	}
	return !in.failed;
}

static uint32_t read_unit(struct tk_cursor *in)
{
	const uint8_t *digits = tk_cursor_bytes(in, 4);
	char text[5] = {0};
	return digits ? (uint32_t)strtoul(memcpy(text, digits, 4), NULL, 16) & 0xffff : 0;
}

// What follows a backslash.
static uint32_t read_escape(struct tk_cursor *in)
{
	static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
	uint8_t byte = tk_cursor_u8(in);
	if (byte != 'u')
		return byte && strchr(letters, byte)
			       ? (uint8_t)meanings[strchr(letters, byte) - letters]
			       : byte;
	uint32_t unit = read_unit(in);
	if (unit >> 11 != 0xd800 >> 11)
		return unit;
	if (unit >= 0xdc00 || tk_cursor_left(in) < 6 || memcmp(in->at, "\\u", 2) != 0)
		return 0xfffd;
	in->at += 2;
	return 0x10000 + ((unit - 0xd800) << 10) + (read_unit(in) & 0x3ff);
}

const char *tk_json_span_text(struct tk_cursor value, struct tk_arena *arena)
{
	struct tk_cursor in = tk_json_span_inside(value, '"');
	if (in.failed)
		return NULL;
	if (!memchr(in.at, '\\', tk_cursor_left(&in)))
		return tk_arena_strndup(arena, (const char *)in.at, tk_cursor_left(&in));
	TK_AUTO(buffer) struct tk_buffer text = {0};
	while (tk_cursor_left(&in) && !in.failed) {
		uint8_t byte = tk_cursor_u8(&in);
		if (byte == '\\')
			tk_put_utf8(&text, read_escape(&in));
		else
			tk_buffer_byte(&text, byte);
	}
	return tk_arena_strndup(arena, tk_buffer_string(&text), text.size);
}

uint32_t tk_json_span_count(struct tk_cursor value)
{
	if (value.failed || tk_cursor_left(&value) > 9)
		return 0;
	uint32_t count = 0;
	for (; value.at < value.end; value.at++) {
		if (!isdigit(*value.at))
			return 0;
		count = 10 * count + (*value.at - '0');
	}
	return count;
}

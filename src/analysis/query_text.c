// A query as the end of a URL, and as flags for a shell.
#include <ctype.h>

#include "analysis/query.h"
#include "base/text.h"

// Undoes percent-encoding in place.
static struct tokay_error *decode(char *text)
{
	char *to = text;
	for (const char *from = text; *from; from++) {
		if (*from != '%') {
			*to++ = (char)(*from == '+' ? ' ' : *from);
			continue;
		}
		if (!isxdigit((uint8_t)from[1]) || !isxdigit((uint8_t)from[2]))
			return tk_error_usage("the URL has a %% without two hexadecimal digits");
		*to = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
		if (!*to++)
			return tk_error_usage("the URL has a zero byte");
		from += 2;
	}
	*to = '\0';
	return NULL;
}

struct tokay_error *tk_read_form(const char *text, tk_form_visitor *visit, void *context)
{
	TK_AUTO(free) char *copy = tk_strdup(text + (*text == '?'));
	for (char *rest = copy; rest;) {
		char *value = strsep(&rest, "&");
		if (!*value)
			continue;
		char *name = strsep(&value, "=");
		TK_TRY(decode(name));
		if (value)
			TK_TRY(decode(value));
		TK_TRY(visit(context, name, value ? value : ""));
	}
	return NULL;
}

static bool is_plain(char c, const char *punctuation)
{
	return !(c & 0x80) && (isalnum((uint8_t)c) || strchr(punctuation, c));
}

struct url {
	struct tk_buffer *out;
	bool started;
};

static void put_parameter(void *context, const char *name, const char *value)
{
	struct url *url = context;
	tk_buffer_printf(url->out, "%s%s%s", url->started ? "&" : "", name, value ? "=" : "");
	url->started = true;
	for (; value && *value; value++) {
		if (is_plain(*value, "-._~:,/@"))
			tk_buffer_byte(url->out, (uint8_t)*value);
		else
			tk_buffer_printf(url->out, "%%%02X", (uint8_t)*value);
	}
}

void tk_query_put_url(struct tk_buffer *out, const struct tk_query *query)
{
	tk_query_visit(query, put_parameter, &(struct url){.out = out});
}

static bool is_printable(const char *word)
{
	TK_AUTO(buffer) struct tk_buffer shown = {0};
	tk_put_terminal_text(&shown, word);
	return !strcmp(tk_buffer_string(&shown), word);
}

// As $'...', so that pasting it sends no control character to the terminal.
static void put_escaped_word(struct tk_buffer *out, const char *word)
{
	tk_buffer_text(out, "$'");
	for (; *word; word++) {
		if (*word >= ' ' && *word <= '~' && *word != '\'' && *word != '\\')
			tk_buffer_byte(out, (uint8_t)*word);
		else
			tk_buffer_printf(out, "\\%03o", (uint8_t)*word);
	}
	tk_buffer_byte(out, '\'');
}

void tk_put_shell_word(struct tk_buffer *out, const char *word)
{
	const char *at = word;
	while (*at && is_plain(*at, "-_.,:/@+"))
		at++;
	if (*word && !*at) {
		tk_buffer_text(out, word);
	} else if (!is_printable(word)) {
		put_escaped_word(out, word);
	} else {
		tk_buffer_byte(out, '\'');
		for (at = word; *at; at++)
			tk_buffer_text(out, *at == '\'' ? "'\\''" : (char[]){*at, '\0'});
		tk_buffer_byte(out, '\'');
	}
}

void tk_put_flag(struct tk_buffer *out, const char *name, const char *value)
{
	tk_buffer_printf(out, " --%s", name);
	if (!value)
		return;
	tk_buffer_byte(out, *value == '-' ? '=' : ' ');
	tk_put_shell_word(out, value);
}

static void put_flag(void *out, const char *name, const char *value)
{
	tk_put_flag(out, name, value);
}

void tk_query_put_flags(struct tk_buffer *out, const struct tk_query *query)
{
	tk_query_visit(query, put_flag, out);
}

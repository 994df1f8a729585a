// Reads just enough of Python's syntax to tell where statements begin: strings, comments, brackets
// and continued lines.
#include "symbols/python_scopes.h"

#include <ctype.h>
#include <string.h>

#include "base/search.h"

#define NO_SCOPE UINT32_MAX

enum {
	MAX_NESTING = 100, // Python's own limit on indentation.
};

struct scanner {
	const char *at;
	const char *end;
	uint32_t line;
};

static bool take(struct scanner *in, const char *text)
{
	size_t length = strlen(text);
	if ((size_t)(in->end - in->at) < length || memcmp(in->at, text, length) != 0)
		return false;
	in->at += length;
	return true;
}

static char next_byte(struct scanner *in)
{
	in->line += *in->at == '\n';
	return *in->at++;
}

// Returns the column that it has reached.
static unsigned skip_blanks(struct scanner *in)
{
	unsigned column = 0;
	for (; in->at < in->end && *in->at && strchr(" \t\f\r", *in->at); in->at++)
		column = *in->at == '\t' ? column / 8 * 8 + 8 : column + (*in->at == ' ');
	return column;
}

// Its first quote has been taken.
static void skip_string(struct scanner *in, char quote)
{
	const char two[] = {quote, quote, 0};
	bool is_long = take(in, two);
	while (in->at < in->end && (is_long || *in->at != '\n')) {
		char byte = next_byte(in);
		if (byte == '\\' && in->at < in->end) {
			take(in, "\r");
			if (in->at < in->end)
				next_byte(in);
		} else if (byte == quote && (!is_long || take(in, two))) {
			return;
		}
	}
}

static void skip_statement(struct scanner *in)
{
	for (unsigned depth = 0; in->at < in->end;) {
		char byte = next_byte(in);
		if (byte == '\n' && !depth)
			return;
		if (byte == '#')
			in->at = memchr(in->at, '\n', (size_t)(in->end - in->at)) ?: in->end;
		else if (byte == '"' || byte == '\'')
			skip_string(in, byte);
		else if (byte == '\\' && (take(in, "\n") || take(in, "\r\n")))
			in->line++;
		else if (byte == '(' || byte == '[' || byte == '{')
			depth++;
		else if (byte == ')' || byte == ']' || byte == '}')
			depth -= depth > 0;
	}
}

static bool take_keyword(struct scanner *in, const char *word)
{
	struct scanner ahead = *in;
	if (!take(&ahead, word) || !skip_blanks(&ahead))
		return false;
	*in = ahead;
	return true;
}

static char *take_name(struct scanner *in)
{
	const char *start = in->at;
	while (in->at < in->end && (isalnum((uint8_t)*in->at) || *in->at == '_' || *in->at & 0x80))
		in->at++;
	return tk_format("%.*s", (int)TK_MIN(in->at - start, 1024L), start);
}

tk_python_scopes tk_python_scopes_read(const char *source, size_t size)
{
	tk_python_scopes scopes = {0};
	struct {
		uint32_t scope;
		unsigned column;
	} open[MAX_NESTING];
	unsigned depth = 0;
	uint32_t decorator_line = 0;
	struct scanner in = {source, source + size, 1};
	take(&in, "\xef\xbb\xbf");
	for (; in.at < in.end; skip_statement(&in)) {
		unsigned column = skip_blanks(&in);
		if (in.at == in.end || *in.at == '\n' || *in.at == '#')
			continue;
		while (depth && open[depth - 1].column >= column)
			scopes.items[open[--depth].scope].last_line = in.line - 1;
		uint32_t first_line = decorator_line ? decorator_line : in.line;
		decorator_line = *in.at == '@' ? first_line : 0;
		take_keyword(&in, "async");
		bool is_class = take_keyword(&in, "class");
		if ((!is_class && !take_keyword(&in, "def")) || depth == MAX_NESTING)
			continue;
		TK_PUSH(scopes, {take_name(&in), is_class, depth ? open[depth - 1].scope : NO_SCOPE,
				 first_line, in.line, UINT32_MAX});
		open[depth].scope = (uint32_t)scopes.count - 1;
		open[depth++].column = column;
	}
	return scopes;
}

void tk_python_scopes_release(tk_python_scopes *scopes)
{
	for (size_t i = 0; i < scopes->count; i++)
		free(scopes->items[i].name);
	TK_CLEAR(*scopes);
}

// The last that begins at or before the line.
static uint32_t find_scope(const tk_python_scopes *scopes, uint32_t line)
{
	return (uint32_t)TK_LOWER_BOUND(i, scopes->count, scopes->items[i].first_line <= line) - 1;
}

static uint32_t find_enclosing(const tk_python_scopes *scopes, const char *name, uint32_t line)
{
	uint32_t index = find_scope(scopes, line);
	if (index == NO_SCOPE || !strcmp(name, "<module>"))
		return NO_SCOPE;
	const struct tk_python_scope *items = scopes->items;
	if (*name != '<')
		return line <= items[index].header_line && !strcmp(items[index].name, name)
			       ? items[index].parent
			       : NO_SCOPE;
	// A lambda or a comprehension. In a decorator or a default value it belongs further out.
	while (index != NO_SCOPE &&
	       (line <= items[index].header_line || line > items[index].last_line))
		index = items[index].parent;
	return index;
}

void tk_python_qualify(const tk_python_scopes *scopes, const char *name, uint32_t line,
		       struct tk_buffer *out)
{
	const struct tk_python_scope *path[MAX_NESTING];
	size_t depth = 0;
	for (uint32_t i = find_enclosing(scopes, name, line); i != NO_SCOPE;
	     i = scopes->items[i].parent)
		path[depth++] = &scopes->items[i];
	while (depth--)
		tk_buffer_printf(out, "%s.%s", path[depth]->name,
				 path[depth]->is_class ? "" : "<locals>.");
	tk_buffer_text(out, name);
}

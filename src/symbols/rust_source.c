// Finds the function around a line of Rust. It goes by indentation, as rustfmt lays code out.
#include "symbols/rust_source.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"

enum {
	MOST_SOURCE_BYTES = 4 << 20,
};

// A function that is open at the line being read.
struct open_function {
	size_t indent;
	char *name;
};

static bool is_name_byte(char c)
{
	return isalnum((uint8_t)c) || c == '_' || (uint8_t)c >= 0x80;
}

// The name that `text` defines with `fn`, or NULL. Only words such as `pub(crate) async` may come
// before it, which rules out comments and strings.
static char *defined_name(const char *text)
{
	for (const char *at = text; is_name_byte(*at) || (*at && strchr(" ()\":", *at)); at++) {
		if (strncmp(at, "fn ", 3) != 0 || (at > text && at[-1] != ' '))
			continue;
		const char *name = at + 3;
		size_t length = 0;
		while (is_name_byte(name[length]))
			length++;
		return length && name[length] && strchr("(<", name[length])
			       ? tk_strndup(name, length)
			       : NULL;
	}
	return NULL;
}

// A line that is indented no deeper than a function lies after it, unless it finishes the
// function's signature or closes its body.
static bool starts_an_item(const char *text)
{
	return *text && !strchr("\r\n/){}>", *text) && strncmp(text, "where", 5) != 0;
}

static char *find_function(FILE *file, uint32_t line)
{
	TK_ARRAY(struct open_function) nest = {0};
	TK_AUTO(free) char *text = NULL;
	size_t capacity = 0;
	for (; line && getline(&text, &capacity, file) > 0; line--) {
		size_t indent = strspn(text, " \t");
		while (nest.count && indent <= nest.items[nest.count - 1].indent &&
		       starts_an_item(text + indent))
			free(nest.items[--nest.count].name);
		char *name = defined_name(text + indent);
		if (name)
			TK_PUSH(nest, {indent, name});
	}
	char *innermost = nest.count && !line ? nest.items[--nest.count].name : NULL;
	while (nest.count)
		free(nest.items[--nest.count].name);
	free(nest.items);
	return innermost;
}

char *tk_rust_enclosing_function(const char *path, uint32_t line, int64_t built_s)
{
	const char *ending = strrchr(path, '.');
	struct stat status;
	if (!ending || strcmp(ending, ".rs") != 0 || stat(path, &status) ||
	    !S_ISREG(status.st_mode) || status.st_mtime > built_s ||
	    status.st_size > MOST_SOURCE_BYTES)
		return NULL;
	FILE *file = fopen(path, "re");
	if (!file)
		return NULL;
	char *name = find_function(file, line);
	fclose(file);
	return name;
}

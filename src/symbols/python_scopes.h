// Finds the classes and functions that enclose a line of Python source. Before 3.11, a code object
// has only its own name, such as "parse" for "Parser.parse".
#pragma once

#include "base/alloc.h"
#include "base/buffer.h"

struct tk_python_scope {
	char *name;
	bool is_class;
	uint32_t parent;     // An index, or UINT32_MAX.
	uint32_t first_line; // That of its first decorator, if it has any.
	uint32_t header_line;
	uint32_t last_line;
};

typedef TK_ARRAY(struct tk_python_scope) tk_python_scopes; // In order of their lines.

tk_python_scopes tk_python_scopes_read(const char *source, size_t size);
void tk_python_scopes_release(tk_python_scopes *scopes);

// Appends the qualified name of the code that starts at `line`. If the source has no such function
// there, as when it has changed since, that is `name` itself.
void tk_python_qualify(const tk_python_scopes *scopes, const char *name, uint32_t line,
		       struct tk_buffer *out);

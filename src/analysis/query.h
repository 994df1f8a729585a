// The one query. Flags, a URL and HTTP all fill it through one table of named options.
#pragma once

#include "base/buffer.h"
#include "profile/samples.h"

#define TK_ALL_STATES ((1u << TK_STATE_COUNT) - 1)

enum tk_implementation {
	TK_IMPLEMENTATION_ALL,
	TK_IMPLEMENTATION_NATIVE,
	TK_IMPLEMENTATION_MANAGED,
};

enum tk_grouping {
	TK_BY_NOTHING,
	TK_BY_THREAD,
	TK_BY_POOL,
	TK_BY_PROCESS,
	TK_BY_STATE,
	TK_BY_EXECUTABLE,
	TK_BY_LIBRARY,
	TK_BY_PACKAGE,
	TK_BY_WAIT,
};

enum tk_transform_kind {
	TK_FOCUS,
	TK_FOCUS_CALLERS,
	TK_FOCUS_SELF,
	TK_FOCUS_SUBTREE,
	TK_FOCUS_INVERTED,
	TK_FOCUS_CATEGORY,
	TK_MERGE,
	TK_MERGE_NODE,
	TK_DROP,
	TK_INNERMOST,
	TK_COLLAPSE,
	TK_COLLAPSE_LIBRARY,
	TK_COLLAPSE_RECURSION,
	TK_COLLAPSE_DIRECT_RECURSION,
	TK_COLLAPSE_CYCLES,
	TK_HIDE_PLATFORM,
	TK_FOLD_RUNTIME,
	TK_NO_INLINE,
	TK_DURING,
	TK_OUTSIDE,
	TK_TRANSFORM_KINDS,
};

struct tk_transform {
	enum tk_transform_kind kind;
	char *argument; // NULL if it takes none.
};

// Zeroed, it asks for the running samples of all threads. It owns its texts; NULL is "not given".
struct tk_query {
	char *threads;
	uint32_t states; // A bit for each tk_state; 0 if not given, which usually selects running.
	bool has_range;
	int64_t start_ns; // An open side is -TK_MAX_TIME_NS or TK_MAX_TIME_NS.
	int64_t end_ns;
	bool critical_path;
	TK_ARRAY(struct tk_transform) transforms;
	enum tk_implementation implementation;
	char *search;
	bool invert;
	char *value;
	enum tk_grouping by;
	// Whoever loads the profile heeds these two.
	bool no_demangle;
	bool short_names;
};

// Frees the texts, and leaves the query zeroed. TK_AUTO(query) calls it.
void tk_query_release(struct tk_query *query);
#define tk_auto_query tk_query_release
struct tk_query tk_query_copy(const struct tk_query *query);

struct tk_query_option {
	const char *name;     // Without its dashes.
	const char *argument; // What help calls the value; NULL for a switch.
	const char *help;
};

// The transforms come first, so a tk_transform_kind is an index.
extern const struct tk_query_option tk_query_table[];
extern const size_t tk_query_option_count;

// NULL if there is none of that name.
const struct tk_query_option *tk_query_option(const char *name);

// Sets an option, or appends a transform. A switch takes NULL, "", "1" or "true" for on, and "0"
// or "false" for off. All errors are usage errors.
TK_MUST_USE struct tokay_error *tk_query_set(struct tk_query *query, const char *name,
					     const char *value);

// The same, but the error does not name the option.
TK_MUST_USE struct tokay_error *tk_query_set_option(struct tk_query *query,
						    const struct tk_query_option *option,
						    const char *value);

// Refuses a search, of stacks or of markers, that has too many parts.
TK_MUST_USE struct tokay_error *tk_check_search(const char *text);

// Gives the options that would make the query again, in order. A switch has a NULL value.
typedef void tk_query_visitor(void *context, const char *name, const char *value);
void tk_query_visit(const struct tk_query *query, tk_query_visitor *visit, void *context);

// Decodes "threads=main&focus=f%3Cint%3E&invert", and gives every field to `visit`, with "" for a
// missing value.
typedef struct tokay_error *tk_form_visitor(void *context, const char *name, const char *value);
TK_MUST_USE struct tokay_error *tk_read_form(const char *text, tk_form_visitor *visit,
					     void *context);
void tk_query_put_url(struct tk_buffer *out, const struct tk_query *query);

// " --threads main --focus 'f<int>' --invert", quoted for a shell. Each flag follows a space.
void tk_query_put_flags(struct tk_buffer *out, const struct tk_query *query);
// One of them. `value` is NULL for a switch.
void tk_put_flag(struct tk_buffer *out, const char *name, const char *value);
void tk_put_shell_word(struct tk_buffer *out, const char *word);

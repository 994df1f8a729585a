// Category rules, read from text as docs/queries.md describes:
//
//	[Database]
//	color = purple
//	platform = yes
//	library = libsqlite3*
//	function = sqlite3*
#pragma once

#include "base/alloc.h"
#include "base/error.h"

enum tk_rule_key {
	TK_RULE_KEY_LIBRARY,
	TK_RULE_KEY_FUNCTION,
	TK_RULE_KEY_PACKAGE,
	TK_RULE_KEY_FILE,
	TK_RULE_KEY_COLOR,
	TK_RULE_KEY_PLATFORM,
};

enum tk_platform {
	TK_PLATFORM_UNSAID = -1,
	TK_PLATFORM_NO,
	TK_PLATFORM_YES,
	// Yes only in profiles with their own categories: in others, a program's labels may use the
	// same name.
	TK_PLATFORM_IF_IMPORTED,
};

struct tk_category_section {
	const char *name;
	const char *color;
	enum tk_platform platform;
};

struct tk_category_rule {
	enum tk_rule_key key;
	const char *glob;
	size_t section;
};

struct tk_category_rules {
	TK_ARRAY(struct tk_category_section) sections;
	TK_ARRAY(struct tk_category_rule) list;
	size_t from_user; // How many rules at the start of `list` are the user's.
};

// TK_AUTO(category_rules) calls it.
void tk_category_rules_release(struct tk_category_rules *rules);
#define tk_auto_category_rules tk_category_rules_release

// Parses `text` in place, and adds rules that point into it. An error gives its line.
TK_MUST_USE struct tokay_error *tk_category_rules_read(struct tk_category_rules *rules, char *text);

// Several sections may have one name; the first that has a setting decides that setting.
struct tk_category_section tk_category_settings(const struct tk_category_rules *rules,
						const char *name);

// Defined in builtin_categories.c.
extern const char tk_builtin_category_rules[];

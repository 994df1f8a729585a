// Reads category rules.
#include "profile/category_rules.h"

#include "base/glob.h"
#include "base/nearest.h"
#include "base/trim.h"

void tk_category_rules_release(struct tk_category_rules *rules)
{
	free(rules->sections.items);
	free(rules->list.items);
}

static struct tokay_error *read_setting(struct tk_category_rules *rules, const char *name,
					char *value)
{
	static const char *const keys[] = {"library", "function", "package", "file",
					   "color",   "platform", NULL};
	static const char *const answers[] = {"no", "yes", "imported", NULL};
	static const char *const colors[] = {
		"grey",       "blue",  "green",   "orange", "purple",   "yellow",   "lightblue",
		"lightgreen", "brown", "magenta", "red",    "lightred", "darkgrey", NULL};
	int key, choice;
	TK_TRY(tk_parse_choice(name, keys, &key));
	if (!rules->sections.count)
		return tk_error("a [CATEGORY] line must come first");
	struct tk_category_section *section = &rules->sections.items[rules->sections.count - 1];
	if (key == TK_RULE_KEY_COLOR) {
		TK_TRY(tk_parse_choice(value, colors, &choice));
		section->color = colors[choice];
	} else if (key == TK_RULE_KEY_PLATFORM) {
		TK_TRY(tk_parse_choice(value, answers, &choice));
		section->platform = (enum tk_platform)choice;
	}
	while (key <= TK_RULE_KEY_FILE && value) {
		const char *glob = tk_trim(strsep(&value, ","));
		TK_TRY(tk_glob_check(glob));
		if (*glob)
			TK_PUSH(rules->list,
				{(enum tk_rule_key)key, glob, rules->sections.count - 1});
	}
	return NULL;
}

static struct tokay_error *read_line(struct tk_category_rules *rules, char *line)
{
	line = tk_trim(strsep(&line, "\r"));
	size_t length = strlen(line);
	if (!length || *line == '#')
		return NULL;
	if (length > 2 && *line == '[' && line[length - 1] == ']') {
		line[length - 1] = '\0';
		TK_PUSH(rules->sections,
			{.name = tk_trim(line + 1), .platform = TK_PLATFORM_UNSAID});
		return NULL;
	}
	char *name = strsep(&line, "=");
	if (!line)
		return tk_error("'%s' is neither [CATEGORY] nor KEY = VALUE", name);
	return read_setting(rules, tk_trim(name), tk_trim(line));
}

struct tokay_error *tk_category_rules_read(struct tk_category_rules *rules, char *text)
{
	for (size_t number = 1; text; number++) {
		struct tokay_error *error = read_line(rules, strsep(&text, "\n"));
		if (error) {
			error->usage = false;
			return tk_error_within(error, "line %zu", number);
		}
	}
	return NULL;
}

struct tk_category_section tk_category_settings(const struct tk_category_rules *rules,
						const char *name)
{
	struct tk_category_section merged = {.name = name, .platform = TK_PLATFORM_UNSAID};
	for (size_t i = rules->sections.count; i--;) {
		const struct tk_category_section *section = &rules->sections.items[i];
		if (strcmp(section->name, name) != 0)
			continue;
		if (section->color)
			merged.color = section->color;
		if (section->platform != TK_PLATFORM_UNSAID)
			merged.platform = section->platform;
	}
	return merged;
}

// Applies category rules to a profile's frames.
#include "profile/categories.h"

#include "base/glob.h"
#include "base/text.h"
#include "profile/category_rules.h"

#define PROGRAM_CATEGORY "Program"

static bool fits_path(const char *glob, const char *path)
{
	return *path && tk_glob_matches(glob, strchr(glob, '/') ? path : tk_base_name(path));
}

static bool fits_library(const struct tk_profile *profile, const char *glob, size_t index)
{
	const struct tk_library *library = &profile->libraries.rows.items[index];
	return fits_path(glob, tk_string(profile, library->name)) ||
	       fits_path(glob, tk_string(profile, library->path));
}

// For each library, the index of the first rule that fits it, or `count` if none does.
static size_t *match_libraries(const struct tk_profile *profile,
			       const struct tk_category_rule *rules, size_t count)
{
	size_t *first = TK_NEW(size_t, profile->libraries.rows.count);
	for (size_t i = 0; i < profile->libraries.rows.count; i++)
		while (first[i] < count && !(rules[first[i]].key == TK_RULE_KEY_LIBRARY &&
					     fits_library(profile, rules[first[i]].glob, i)))
			first[i]++;
	return first;
}

// Some tools write a package with slashes, and after the L of a class's signature.
static bool is_in_package(const char *package, const char *name)
{
	name += *name == 'L' && *package != 'L';
	while (*package && (*name == *package || (*name == '/' && *package == '.'))) {
		name++;
		package++;
	}
	return !*package && (*name == '.' || *name == '/');
}

// Each function is tried against hundreds of globs, and the first character rules out most of them.
TK_INLINE bool fits_name(const char *glob, const char *name)
{
	return (*glob == *name || *glob == '*' || *glob == '?') && tk_glob_matches(glob, name);
}

static size_t match_func(const struct tk_profile *profile, const struct tk_category_rule *rules,
			 size_t count, const struct tk_func *func)
{
	const char *name = tk_string(profile, func->name), *file = tk_string(profile, func->file);
	for (size_t i = 0; i < count; i++)
		// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): with no rules, count is 0.
		if ((rules[i].key == TK_RULE_KEY_FUNCTION && fits_name(rules[i].glob, name)) ||
		    (rules[i].key == TK_RULE_KEY_PACKAGE && is_in_package(rules[i].glob, name)) ||
		    (rules[i].key == TK_RULE_KEY_FILE && fits_path(rules[i].glob, file)))
			return i;
	return count;
}

static uint8_t category_named(struct tk_profile *profile, const struct tk_category_rules *rules,
			      const char *name, const char *color)
{
	struct tk_category_section settings = tk_category_settings(rules, name);
	return tk_profile_category(profile, name, settings.color ? settings.color : color);
}

bool tk_profile_has_own_categories(const struct tk_profile *profile)
{
	static const char *const with[] = {"gecko", "firefox", "cpuprofile", "chrome",
					   "heapprofile"};
	for (size_t i = 0; i < TK_COUNT(with); i++)
		if (!strcmp(tk_string(profile, profile->format), with[i]))
			return true;
	return profile->own_categories;
}

// The category of each function by the rules. Where the file has its own, only the user's apply.
static uint8_t *categorize_funcs(struct tk_profile *profile, const struct tk_category_rules *rules,
				 const bool *wanted, uint8_t program)
{
	size_t count = profile->own_categories ? rules->from_user : rules->list.count;
	TK_AUTO(free) size_t *by_library = match_libraries(profile, rules->list.items, count);
	uint8_t *categories = TK_NEW(uint8_t, profile->funcs.rows.count);
	for (size_t i = 0; i < profile->funcs.rows.count; i++) {
		const struct tk_func *func = &profile->funcs.rows.items[i];
		if (!wanted[i])
			continue;
		size_t rule = func->library.i == TK_NONE ? count : by_library[func->library.i];
		rule = match_func(profile, rules->list.items, rule, func);
		if (rule < count)
			categories[i] = category_named(
				profile, rules,
				rules->sections.items[rules->list.items[rule].section].name,
				"green");
		else
			categories[i] = func->flags & TK_FUNC_SYNTHETIC ? profile->default_category
									: program;
	}
	return categories;
}

// The category that the rules give code that none of them fits; TK_NO_CATEGORY if they have not
// been applied.
static uint8_t program_category(const struct tk_profile *profile)
{
	for (size_t i = 0; !tk_profile_has_own_categories(profile) && i < profile->categories.count;
	     i++)
		if (!strcmp(tk_string(profile, profile->categories.items[i].name),
			    PROGRAM_CATEGORY))
			return (uint8_t)i;
	return TK_NO_CATEGORY;
}

// The program's own code under a label takes the label's category.
static void spread_label_categories(struct tk_profile *profile, uint8_t program)
{
	TK_AUTO(free) bool *is_label = TK_NEW(bool, profile->frames.rows.count);
	bool any_label = false;
	for (size_t i = 0; i < profile->frames.rows.count; i++) {
		const struct tk_frame *frame = &profile->frames.rows.items[i];
		any_label |= is_label[i] = frame->category != program &&
					   tk_func(profile, frame->func)->flags & TK_FUNC_LABEL;
	}
	struct tk_stack_table stacks = profile->stacks;
	TK_AUTO(free) uint8_t *labelled = any_label ? TK_NEW(uint8_t, stacks.count) : NULL;
	for (uint32_t row = 0; any_label && row < stacks.count; row++) {
		uint32_t parent = stacks.parent[row].i;
		uint8_t above = parent == TK_NONE ? program : labelled[parent];
		labelled[row] = is_label[stacks.frame[row].i] ? stacks.category[row] : above;
		if (stacks.category[row] == program)
			stacks.category[row] = labelled[row];
	}
}

void tk_profile_categorize_stacks(struct tk_profile *profile)
{
	// The stack table is far longer than the frame table, so a small copy is worth making.
	TK_AUTO(free) uint8_t *of_frame = TK_NEW(uint8_t, profile->frames.rows.count);
	for (size_t i = 0; i < profile->frames.rows.count; i++)
		of_frame[i] = profile->frames.rows.items[i].category;
	struct tk_stack_table stacks = profile->stacks;
	for (uint32_t row = 0; row < stacks.count; row++) {
		uint32_t parent = stacks.parent[row].i;
		uint8_t category = of_frame[stacks.frame[row].i];
		if (category == TK_NO_CATEGORY)
			category = parent == TK_NONE ? profile->default_category
						     : stacks.category[parent];
		stacks.category[row] = category;
	}
	uint8_t program = program_category(profile);
	if (program != TK_NO_CATEGORY)
		spread_label_categories(profile, program);
}

static void categorize_frames(struct tk_profile *profile, const struct tk_category_rules *rules)
{
	bool own = profile->own_categories, any = false;
	TK_AUTO(free) bool *wanted = TK_NEW(bool, profile->funcs.rows.count);
	struct tk_frame *frames = profile->frames.rows.items;
	for (size_t i = 0; i < profile->frames.rows.count; i++)
		if (frames[i].category == TK_NO_CATEGORY)
			any = wanted[frames[i].func.i] = true;
	if (!any || (own && !rules->from_user))
		return;

	uint8_t program =
		own ? TK_NO_CATEGORY : category_named(profile, rules, PROGRAM_CATEGORY, "blue");
	TK_AUTO(free) uint8_t *categories = categorize_funcs(profile, rules, wanted, program);
	for (size_t i = 0; i < profile->frames.rows.count; i++)
		if (frames[i].category == TK_NO_CATEGORY)
			frames[i].category = categories[frames[i].func.i];
	tk_index_release(&profile->frames.index);
	tk_profile_categorize_stacks(profile);
}

struct tokay_error *tk_profile_categorize(struct tk_profile *profile, const char *rules)
{
	TK_AUTO(free) char *own_text = tk_strdup(rules ? rules : "");
	TK_AUTO(free) char *builtin_text = tk_strdup(tk_builtin_category_rules);
	TK_AUTO(category_rules) struct tk_category_rules all = {0};
	TK_TRY(tk_category_rules_read(&all, own_text));
	all.from_user = all.list.count;
	TK_TRY(tk_category_rules_read(&all, builtin_text));

	profile->own_categories = tk_profile_has_own_categories(profile);
	categorize_frames(profile, &all);
	for (size_t i = 0; i < profile->categories.count; i++) {
		struct tk_category *category = &profile->categories.items[i];
		enum tk_platform platform =
			tk_category_settings(&all, tk_string(profile, category->name)).platform;
		if (platform == TK_PLATFORM_IF_IMPORTED)
			category->platform |= profile->own_categories;
		else if (platform != TK_PLATFORM_UNSAID)
			category->platform = platform == TK_PLATFORM_YES;
	}
	return NULL;
}

// Opens a profile for a command, with the user's category rules.
#include "cli/load.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "analysis/short_name.h"
#include "base/heap.h"
#include "base/log.h"
#include "cli/progress.h"
#include "cli/warnings.h"
#include "formats/open.h"
#include "profile/category_rules.h"

// NULL if the user has no file of rules.
static char *find_rules(void)
{
	const char *chosen = getenv("TOKAY_CATEGORIES");
	if (chosen)
		return *chosen ? tk_strdup(chosen) : NULL;
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
	TK_AUTO(free) char *path = NULL;
	if (config && *config)
		path = tk_format("%s/tokay/categories", config);
	else if (home && *home)
		path = tk_format("%s/.config/tokay/categories", home);
	return path && !access(path, F_OK) ? TK_TAKE(path) : NULL;
}

static struct tokay_error *read_text(const char *path, char **out)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return tk_error_os(errno, NULL, "cannot open");
	size_t capacity = 0;
	ssize_t size = getdelim(out, &capacity, '\0', file);
	int code = ferror(file) ? errno : 0;
	fclose(file);
	if (code)
		return tk_error_os(code, NULL, "cannot read");
	if (size > 0 && !(*out)[size - 1])
		return tk_error("category rules must be UTF-8 text");
	if (size <= 0)
		free(TK_TAKE(*out));
	return NULL;
}

// Checks the rules here, so that an error names their file and not the profile.
static struct tokay_error *read_rules(const char *path, char **out)
{
	TK_TRY(read_text(path, out));
	if (!*out)
		return NULL;
	if (!strncmp(*out, "\xef\xbb\xbf", 3))
		memmove(*out, *out + 3, strlen(*out + 3) + 1);
	TK_AUTO(free) char *copy = tk_strdup(*out);
	TK_AUTO(category_rules) struct tk_category_rules rules = {0};
	return tk_category_rules_read(&rules, copy);
}

static void make_room_for(const char *path)
{
	enum {
		SMALL_FILE_BYTES = 512 << 10,
		// More than a packed profile takes in memory, for each of its bytes.
		GROWTH = 32,
	};
	struct stat file;
	if (!(strcmp(path, "-") ? stat(path, &file) : fstat(STDIN_FILENO, &file)) &&
	    file.st_size > SMALL_FILE_BYTES)
		tk_heap_reserve((size_t)file.st_size * GROWTH);
}

struct tokay_error *tk_cli_load_silently(const char *path, const struct tk_query *query,
					 struct tk_profile **out)
{
	TK_AUTO(free) char *rules_path = find_rules();
	TK_AUTO(free) char *rules = NULL;
	if (rules_path)
		TK_TRY(tk_error_in_file(read_rules(rules_path, &rules), rules_path));
	struct tk_open_options options = {.no_demangle = query && query->no_demangle,
					  .category_rules = rules};
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	make_room_for(path);
	tk_progress_step(TK_STEP_READ, path);
	struct tokay_error *error = tk_open(path, &options, &profile);
	if (!error && query && query->short_names)
		tk_profile_shorten_names(profile);
	tk_progress_end();
	TK_TRY(error);
	*out = TK_TAKE(profile);
	return NULL;
}

struct tokay_error *tk_cli_load(const char *path, const struct tk_query *query,
				struct tk_profile **out)
{
	TK_TRY(tk_cli_load_silently(path, query, out));
	tk_cli_recall_warnings(*out, path);
	return NULL;
}

void tk_cli_show_warnings(const struct tk_selection *selection)
{
	for (size_t i = 0; i < selection->warnings.count; i++)
		tk_log(TK_LOG_WARNING, "%s", selection->warnings.items[i]);
}

struct tokay_error *tk_cli_query(const struct tk_profile *profile, const struct tk_query *query,
				 struct tk_result **out)
{
	TK_TRY(tk_result_create(profile, query, out));
	tk_cli_show_warnings((*out)->selection);
	return NULL;
}

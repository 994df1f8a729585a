// Reads sources, and the lists of installed files that pip keeps in site-packages.
#include "stacks/python_files.h"

#include <dirent.h>
#include <limits.h>

#include "base/hash.h"
#include "base/prefix.h"
#include "base/text.h"
#include "process/program_files.h"

enum {
	MAX_FILE_MB = 16,
	MAX_DISTRIBUTIONS = 1 << 14,
};

void tk_python_files_release(struct tk_python_files *files)
{
	for (size_t i = 0; i < files->sources.count; i++)
		tk_python_scopes_release(&files->sources.items[i]);
	for (size_t i = 0; i < files->distributions.count; i++)
		free(files->distributions.items[i]);
	free(files->sources.items);
	free(files->distributions.items);
	tk_map_release(&files->source_of);
	tk_map_release(&files->distribution_of);
	*files = (struct tk_python_files){files->pid};
}

// NULL if it cannot be read.
static char *read_text(pid_t pid, const char *path, struct tk_buffer *out)
{
	out->size = 0;
	TK_AUTO(error)
	struct tokay_error *error = tk_read_program_file(pid, path, MAX_FILE_MB, out);
	return error ? NULL : (char *)tk_buffer_string(out);
}

// Two containers may have different files at one path.
static uint64_t key_of(const struct tk_python_files *files, const char *path, size_t length)
{
	struct stat root = {0};
	tk_stat_program_file(files->pid, "/", &root);
	return tk_hash_add(tk_hash_add(tk_hash_bytes(path, length), root.st_dev), root.st_ino);
}

static void qualify(struct tk_python_files *files, struct tk_profile *profile, struct tk_func *func)
{
	const char *path = tk_string(profile, func->file);
	TK_AUTO(buffer) struct tk_buffer text = {0};
	uint32_t *index = tk_map_slot(&files->source_of, key_of(files, path, strlen(path)));
	if (*index == TK_NONE) {
		const char *source = read_text(files->pid, path, &text) ?: "";
		*index = (uint32_t)files->sources.count;
		TK_PUSH(files->sources, tk_python_scopes_read(source, strlen(source)));
	}
	text.size = 0;
	tk_python_qualify(&files->sources.items[*index], tk_string(profile, func->name), func->line,
			  &text);
	func->name = tk_intern(profile, tk_buffer_string(&text));
}

// Its metadata has the name as its authors spell it. The folder's is NAME-VERSION.dist-info.
static char *name_distribution(pid_t pid, const char *folder, bool is_wheel)
{
	TK_AUTO(buffer) struct tk_buffer text = {0};
	TK_AUTO(free) char *path = tk_format("%s/%s", folder, is_wheel ? "METADATA" : "PKG-INFO");
	const char *field =
		read_text(pid, path, &text) ? strstr((char *)text.data, "\nName: ") : NULL;
	const char *name = field ? field + strlen("\nName: ") : tk_base_name(folder);
	return tk_format("%.*s", (int)TK_MIN(strcspn(name, field ? "\r\n" : "-"), (size_t)200),
			 name);
}

// A wheel lists its files, with a comma after each. An egg lists only the names that are imported.
static void add_distribution(struct tk_python_files *files, uint64_t site_key, const char *folder,
			     bool is_wheel)
{
	TK_AUTO(buffer) struct tk_buffer text = {0};
	TK_AUTO(free)
	char *list = tk_format("%s/%s", folder, is_wheel ? "RECORD" : "top_level.txt");
	bool has_files = is_wheel && read_text(files->pid, list, &text);
	TK_AUTO(free) char *names = tk_format("%s/top_level.txt", folder);
	if (!has_files && !read_text(files->pid, names, &text))
		return;
	for (const char *at = (char *)text.data; *at; at += strcspn(at, "\n"), at += *at != 0) {
		size_t length = strcspn(at, ",\r\n");
		if (!has_files || (length > 3 && tk_starts_with(at + length - 3, ".py")))
			*tk_map_slot(&files->distribution_of,
				     tk_hash_add(site_key, tk_hash_bytes(at, length))) =
				(uint32_t)files->distributions.count;
	}
	TK_PUSH(files->distributions, tk_strdup(folder));
}

static void list_distributions(struct tk_python_files *files, uint64_t site_key, const char *site)
{
	TK_AUTO(free) char *here = tk_program_path_from_here(files->pid, site);
	DIR *listing = opendir(here);
	for (struct dirent *entry; listing && files->distributions.count < MAX_DISTRIBUTIONS &&
				   (entry = readdir(listing));) {
		const char *kind = strrchr(entry->d_name, '.') ?: "";
		bool is_wheel = !strcmp(kind, ".dist-info");
		if (!is_wheel && strcmp(kind, ".egg-info") != 0)
			continue;
		TK_AUTO(free) char *folder = tk_format("%s%s", site, entry->d_name);
		add_distribution(files, site_key, folder, is_wheel);
	}
	if (listing)
		closedir(listing);
}

// NULL if the file is not a distribution's.
static const char *find_distribution(struct tk_python_files *files, const char *path)
{
	const char *rest = NULL;
	for (const char *at = path; (at = strstr(at, "-packages/")); at++)
		rest = at + strlen("-packages/");
	if (!rest)
		return NULL;
	uint64_t site_key = key_of(files, path, (size_t)(rest - path));
	if (tk_map_get(&files->distribution_of, site_key) == TK_NONE) {
		*tk_map_slot(&files->distribution_of, site_key) = 0;
		TK_AUTO(free) char *site = tk_format("%.*s", (int)(rest - path), path);
		list_distributions(files, site_key, site);
	}
	size_t lengths[] = {strlen(rest), strcspn(rest, "/.")};
	for (size_t i = 0; i < TK_COUNT(lengths); i++) {
		uint32_t index = tk_map_get(&files->distribution_of,
					    tk_hash_add(site_key, tk_hash_bytes(rest, lengths[i])));
		if (index == TK_NONE)
			continue;
		// It is a folder's path until its name is first needed.
		char **name = &files->distributions.items[index];
		if (**name == '/') {
			TK_AUTO(free) char *folder = *name;
			*name = name_distribution(files->pid, folder,
						  !strcmp(strrchr(folder, '.'), ".dist-info"));
		}
		return *name;
	}
	return NULL;
}

// Before 3.9, the main script's path is as it was typed.
static void make_absolute(pid_t pid, struct tk_profile *profile, struct tk_func *func)
{
	const char *path = tk_string(profile, func->file);
	TK_AUTO(free) char *link = tk_format("/proc/%d/cwd", pid);
	char folder[PATH_MAX] = "";
	if (readlink(link, folder, sizeof folder - 1) <= 0 ||
	    !tk_stat_program_file(pid, path, &(struct stat){0}))
		return;
	TK_AUTO(free)
	char *whole =
		tk_format("%s/%s", folder[1] ? folder : "", tk_after_prefix(path, "./") ?: path);
	func->file = tk_intern(profile, whole);
}

void tk_python_files_complete(struct tk_python_files *files, struct tk_profile *profile,
			      struct tk_func *func, bool qualifies_name)
{
	// Such as "<string>" and "<frozen os>".
	if (!func->file.i || *tk_string(profile, func->file) == '<')
		return;
	if (*tk_string(profile, func->file) != '/')
		make_absolute(files->pid, profile, func);
	if (qualifies_name)
		qualify(files, profile, func);
	const char *path = tk_string(profile, func->file);
	const char *name = *path == '/' ? find_distribution(files, path) : NULL;
	if (name && *name && *name != '/')
		func->library = tk_libraries_intern(
			&profile->libraries,
			(struct tk_library){.name = tk_intern(profile, name), .managed = true});
}

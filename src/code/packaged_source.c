// Lists the source files under some folders once, and picks among those of one name by their
// `package` declarations. Kotlin's and Scala's folders need not match their packages.
#include "code/packaged_source.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

enum {
	MAX_ENTRIES = 500 * 1000,        // That are looked at, under all the folders.
	MAX_UNASKED_ENTRIES = 50 * 1000, // Under the working directory, which may be anything.
};

void tk_source_tree_release(struct tk_source_tree *tree)
{
	for (size_t i = 0; i < tree->paths.count; i++)
		free(tree->paths.items[i]);
	TK_CLEAR(tree->paths);
}

static bool has_jvm_extension(const char *path)
{
	static const char *const extensions[] = {".java", ".kt", ".scala", ".groovy"};
	const char *dot = strrchr(path, '.');
	for (size_t i = 0; dot && i < TK_COUNT(extensions); i++)
		if (!strcmp(dot, extensions[i]))
			return true;
	return false;
}

bool tk_is_packaged_source(const char *path)
{
	return *path != '/' && has_jvm_extension(path);
}

// Goes breadth first. It follows no link, and so never leaves `root`.
static void list_under(struct tk_source_tree *tree, const char *root, size_t *entries_left)
{
	TK_ARRAY(char *) folders = {0};
	TK_PUSH(folders, tk_strdup(root));
	for (size_t i = 0; i < folders.count; i++) {
		TK_AUTO(free) char *folder = folders.items[i];
		DIR *listing = *entries_left ? opendir(folder) : NULL;
		for (struct dirent *entry;
		     listing && *entries_left && (entry = readdir(listing));) {
			--*entries_left;
			struct stat status = {.st_mode = DTTOIF(entry->d_type)};
			if (entry->d_type == DT_UNKNOWN)
				fstatat(dirfd(listing), entry->d_name, &status,
					AT_SYMLINK_NOFOLLOW);
			if (S_ISREG(status.st_mode) && has_jvm_extension(entry->d_name))
				TK_PUSH(tree->paths, tk_format("%s/%s", folder, entry->d_name));
			else if (S_ISDIR(status.st_mode) && *entry->d_name != '.')
				TK_PUSH(folders, tk_format("%s/%s", folder, entry->d_name));
		}
		if (listing)
			closedir(listing);
	}
	free(folders.items);
}

static int compare_paths(const void *a, const void *b)
{
	const char *x = *(char *const *)a, *y = *(char *const *)b;
	return strlen(x) == strlen(y) ? strcmp(x, y) : strlen(x) < strlen(y) ? -1 : 1;
}

// Earlier folders come first, and within one the shorter paths.
static void list_all(struct tk_source_tree *tree, const struct tk_source_options *options)
{
	static const char *const here[] = {".", NULL};
	bool has_dirs = options->source_dirs && *options->source_dirs;
	size_t entries_left = has_dirs ? MAX_ENTRIES : options->confined ? 0 : MAX_UNASKED_ENTRIES;
	for (const char *const *dir = has_dirs ? options->source_dirs : here; *dir; dir++) {
		size_t first = tree->paths.count;
		list_under(tree, *dir, &entries_left);
		if (tree->paths.count > first)
			qsort(tree->paths.items + first, tree->paths.count - first, sizeof(char *),
			      compare_paths);
	}
	tree->is_listed = true;
}

// Steps over white space, comments, and Kotlin's annotations of the whole file.
static const char *skip_to_code(const char *at, const char *end)
{
	while (at < end) {
		const char *stop = NULL;
		if (end - at >= 2 && !memcmp(at, "/*", 2))
			stop = (stop = memmem(at + 2, (size_t)(end - at - 2), "*/", 2)) ? stop + 1
											: NULL;
		else if (*at == '/' || *at == '@' || *at == '#')
			stop = memchr(at, '\n', (size_t)(end - at));
		else if (isspace((uint8_t)*at) || *at == ';' ||
			 *at & 0x80) // A byte order mark too.
			stop = at;
		else
			break;
		at = stop ? stop + 1 : end;
	}
	return at;
}

// Whether the file declares the package that `path` begins with. Scala may do so in several steps.
static bool declares_package(const struct tk_source_file *file, const char *path)
{
	static const char keyword[] = "package ";
	TK_AUTO(buffer) struct tk_buffer package = {0};
	const char *at = file->bytes, *end = at + file->size;
	while (at = skip_to_code(at, end),
	       end - at > (ptrdiff_t)strlen(keyword) && !memcmp(at, keyword, strlen(keyword))) {
		for (at = skip_to_code(at + strlen(keyword), end);
		     at < end && !isspace((uint8_t)*at) && *at != ';'; at++)
			if (*at != '`')
				tk_buffer_byte(&package, *at == '.' ? '/' : (uint8_t)*at);
		tk_buffer_byte(&package, '/');
	}
	return package.size == (size_t)(tk_base_name(path) - path) &&
	       !strncmp(tk_buffer_string(&package), path, package.size);
}

bool tk_packaged_source_read(struct tk_source_tree *tree, const char *path,
			     const struct tk_source_options *options, struct tk_source_file *out)
{
	// The folder may be the package's own root, and hold links.
	if (tk_source_file_read(path, options, out)) {
		const char *ending = strstr(out->path, path);
		bool is_exact = ending && strchr(path, '/') && !strcmp(ending, path);
		if (is_exact || declares_package(out, path))
			return true;
		tk_source_file_release(out);
	}
	if (!tree->is_listed)
		list_all(tree, options);
	for (size_t i = 0; i < tree->paths.count; i++) {
		const char *found = tree->paths.items[i];
		if (strcmp(tk_base_name(found), tk_base_name(path)) != 0 ||
		    !tk_source_file_read(found, &(struct tk_source_options){0}, out))
			continue;
		if (declares_package(out, path))
			return true;
		tk_source_file_release(out);
	}
	return false;
}

// Tells from paths and names which package each function is from.
#include "profile/packages.h"

#include <ctype.h>

#include "base/map.h"
#include "base/prefix.h"
#include "base/text.h"

// Each `put_` function appends the package and returns true, if its rule fits.

static const char *after_last(const char *text, const char *part)
{
	const char *last = NULL;
	for (const char *at = text; (at = strstr(at, part)); at++)
		last = at + strlen(part);
	return last;
}

static bool has_extension(const char *path, const char *extension)
{
	const char *dot = strrchr(path, '.');
	return dot && !strcmp(dot + 1, extension);
}

static bool put_part(struct tk_buffer *out, const char *start, size_t length)
{
	tk_buffer_put(out, start, length);
	return length > 0;
}

static bool put_text(struct tk_buffer *out, const char *text)
{
	return put_part(out, text, strlen(text));
}

// The name that is imported: "numpy" for ".../site-packages/numpy/core/_multiarray.so".
static bool put_python(struct tk_buffer *out, const char *path)
{
	const char *rest = after_last(path, "/site-packages/");
	rest = rest ? rest : after_last(path, "/dist-packages/");
	if (rest)
		return put_part(out, rest, strcspn(rest, "/."));
	rest = after_last(path, "/lib/python3");
	rest = rest ? rest : after_last(path, "/lib64/python3");
	bool is_standard = (rest && strchr(rest, '/')) || tk_starts_with(path, "<frozen ");
	return is_standard && put_text(out, "(Python standard library)");
}

static bool put_npm(struct tk_buffer *out, const char *path)
{
	if (tk_starts_with(path, "node:"))
		return put_text(out, "(Node standard library)");
	const char *rest = after_last(path, "node_modules/");
	if (!rest)
		return false;
	size_t length = strcspn(rest, "/");
	if (*rest == '@' && rest[length])
		length += 1 + strcspn(rest + length + 1, "/");
	return put_part(out, rest, length);
}

// Whether "-1.2.3" starts at `at`.
static bool starts_version(const char *at)
{
	size_t digits = *at == '-' ? strspn(at + 1, "0123456789") : 0;
	return digits && at[1 + digits] == '.';
}

// A crate's folder is NAME-VERSION, and code spells its dashes as underscores.
static bool put_crate_folder(struct tk_buffer *out, const char *path)
{
	if (!has_extension(path, "rs"))
		return false;
	const char *rest = strstr(path, "/rustc") ? after_last(path, "/library/") : NULL;
	if (!rest && (rest = after_last(path, "/registry/src/")))
		rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL;
	rest = rest ? rest : after_last(path, "/cargo/registry/");
	for (; rest && *rest && *rest != '/' && !starts_version(rest); rest++)
		tk_buffer_byte(out, *rest == '-' ? '_' : (uint8_t)*rest);
	return out->size > 0;
}

// Go keeps a module's files in MODULE@vVERSION, and spells a capital letter there as "!x".
static bool put_go_module(struct tk_buffer *out, const char *path)
{
	const char *end = strstr(path, "@v"), *start = after_last(path, "/pkg/mod/");
	start = start ? start : path;
	if (!end || end <= start || *start == '/' ||
	    tk_starts_with(start, "golang.org/toolchain") ||
	    !(has_extension(path, "go") || has_extension(path, "s")))
		return false;
	for (const char *at = start; at < end; at++)
		tk_buffer_byte(out, *at == '!' && at + 1 < end ? (uint8_t)toupper((uint8_t) * ++at)
							       : (uint8_t)*at);
	return true;
}

static bool put_by_path(struct tk_buffer *out, const char *path)
{
	return put_python(out, path) || put_npm(out, path) || put_crate_folder(out, path) ||
	       put_go_module(out, path) ||
	       (has_extension(path, "jar") && put_text(out, tk_base_name(path)));
}

static size_t identifier_length(const char *at)
{
	size_t length = 0;
	while (isalnum((uint8_t)at[length]) || at[length] == '_' || at[length] & 0x80)
		length++;
	return length;
}

// The root of the first path in the name: "serde" in "<&T as serde::Serialize>::serialize".
static bool put_crate(struct tk_buffer *out, const char *name)
{
	while (*name) {
		size_t length = identifier_length(name);
		if (length && tk_starts_with(name + length, "::"))
			return put_part(out, name, length);
		if (length && !strchr(" >,;])", name[length]))
			return false;
		name += length ? length : 1;
	}
	return false;
}

// The import path: "net/http" in "net/http.(*conn).serve". On the common hosts, a module's path is
// known to have three parts.
static bool put_go_package(struct tk_buffer *out, const char *name)
{
	static const char *const hosts[] = {"github.com/", "gitlab.com/", "bitbucket.org/",
					    "golang.org/"};
	const char *slash = memrchr(name, '/', strcspn(name, "[("));
	const char *end = strchr(slash ? slash : name, '.');
	for (size_t i = 0; end && i < TK_COUNT(hosts); i++) {
		const char *owner = tk_after_prefix(name, hosts[i]);
		const char *project = owner ? strchr(owner, '/') : NULL;
		const char *folder = project ? strchr(project + 1, '/') : NULL;
		if (folder && folder[1] == 'v' && isdigit((uint8_t)folder[2]))
			folder = strchr(folder + 1, '/');
		end = folder && folder < end ? folder : end;
	}
	return end && put_part(out, name, (size_t)(end - name));
}

// The parts before the class, which has a capital letter: "java.util" in "java.util.HashMap.get"
// and in "java/util/HashMap.get".
static bool put_java_package(struct tk_buffer *out, const char *name)
{
	const char *at = name;
	while (islower((uint8_t)*at) && at[identifier_length(at)] &&
	       strchr("./", at[identifier_length(at)]))
		at += identifier_length(at) + 1;
	if (at == name || !isupper((uint8_t)*at) || !strpbrk(at, ".:"))
		return false;
	for (; name < at - 1; name++)
		tk_buffer_byte(out, *name == '/' ? '.' : (uint8_t)*name);
	return true;
}

enum language {
	RUST = 1,
	GO = 2,
};

// For each library, and then for no library, the languages whose runtimes are in it.
static uint8_t *find_languages(const struct tk_profile *profile)
{
	size_t libraries = profile->libraries.rows.count;
	uint8_t *languages = TK_NEW(uint8_t, libraries + 1);
	for (size_t i = 0; i < profile->funcs.rows.count; i++) {
		const struct tk_func *func = &profile->funcs.rows.items[i];
		const char *name = tk_string(profile, func->name);
		uint8_t *found = &languages[TK_MIN((size_t)func->library.i, libraries)];
		if (tk_starts_with(name, "core::ops::function::") ||
		    tk_starts_with(name, "core::ptr::") || tk_starts_with(name, "std::rt::") ||
		    tk_starts_with(name, "std::sys"))
			*found |= strchr(name, '(') ? 0 : RUST;
		else if (tk_starts_with(name, "runtime.goexit") || !strcmp(name, "runtime.main"))
			*found |= GO;
	}
	return languages;
}

static bool put_by_name(struct tk_buffer *out, const struct tk_profile *profile,
			const struct tk_func *func, uint8_t languages)
{
	const char *name = tk_string(profile, func->name), *file = tk_string(profile, func->file);
	if (func->flags & (TK_FUNC_UNNAMED | TK_FUNC_LABEL | TK_FUNC_SYNTHETIC))
		return false;
	bool is_managed = func->flags & TK_FUNC_MANAGED;
	if (has_extension(file, "rs") || (!*file && languages & RUST && !is_managed))
		return put_crate(out, name);
	if (has_extension(file, "go") || ((!*file || has_extension(file, "s")) && languages & GO))
		return put_go_package(out, name);
	bool is_script = *file && !has_extension(file, "java") && !has_extension(file, "kt") &&
			 !has_extension(file, "scala");
	if (!is_script && (is_managed || func->library.i == TK_NONE) && put_java_package(out, name))
		return true;
	if (!is_script && is_managed && isupper((uint8_t)*name) && strchr(name, '.'))
		return put_text(out, "(default package)");
	// A script outside every package has no library to stand in for one.
	return is_managed && func->library.i == TK_NONE && put_text(out, tk_base_name(file));
}

struct finder {
	struct tk_profile *profile;
	struct tk_buffer text;
	struct tk_map of_path; // Many functions share a file or a library.
	// From a name that Python imports, such as "yaml", to its pip distribution: "PyYAML".
	struct tk_map distributions;
};

static tk_string_id take_text(struct finder *finder, bool found)
{
	tk_string_id id = {0};
	if (found)
		id = tk_intern(finder->profile, tk_buffer_string(&finder->text));
	finder->text.size = 0;
	return id;
}

static tk_string_id package_of_path(struct finder *finder, tk_string_id path)
{
	uint32_t *known = tk_map_slot(&finder->of_path, path.i);
	if (*known == TK_NONE)
		*known = take_text(finder,
				   put_by_path(&finder->text, tk_string(finder->profile, path)))
				 .i;
	return (tk_string_id){*known};
}

// A Python function's pip distribution, which the recorder stores as its library, or the empty
// string.
static tk_string_id distribution_of(const struct tk_profile *profile, const struct tk_func *func)
{
	const char *file = tk_string(profile, func->file);
	const struct tk_library *library =
		func->library.i == TK_NONE ? NULL : tk_library(profile, func->library);
	bool has_one = library && library->managed && !library->path.i &&
		       has_extension(file, "py") && strstr(file, "-packages/") &&
		       !strchr(tk_string(profile, library->name), '/');
	return has_one ? library->name : (tk_string_id){0};
}

// Several distributions may share an imported name, such as "google". Then that name is used.
static void find_distributions(struct finder *finder)
{
	for (size_t i = 0; i < finder->profile->funcs.rows.count; i++) {
		const struct tk_func *func = &finder->profile->funcs.rows.items[i];
		tk_string_id distribution = distribution_of(finder->profile, func);
		if (!distribution.i)
			continue;
		tk_string_id imported = package_of_path(finder, func->file);
		uint32_t *known = tk_map_slot(&finder->distributions, imported.i);
		*known =
			*known == TK_NONE || *known == distribution.i ? distribution.i : imported.i;
	}
}

void tk_profile_find_packages(struct tk_profile *profile)
{
	TK_AUTO(free) uint8_t *languages = find_languages(profile);
	struct finder finder = {profile};
	find_distributions(&finder);
	profile->packages.count = 0;
	for (size_t i = 0; i < profile->funcs.rows.count; i++) {
		const struct tk_func *func = &profile->funcs.rows.items[i];
		tk_string_id package = distribution_of(profile, func);
		// The library comes first: an extension module's code is its package's, whatever
		// crates or headers it was built from.
		if (!package.i && func->library.i != TK_NONE) {
			const struct tk_library *library = tk_library(profile, func->library);
			package = package_of_path(&finder,
						  library->path.i ? library->path : library->name);
			uint32_t distribution = tk_map_get(&finder.distributions, package.i);
			package.i = package.i && distribution != TK_NONE ? distribution : package.i;
		}
		if (!package.i && func->file.i)
			package = package_of_path(&finder, func->file);
		size_t library = TK_MIN((size_t)func->library.i, profile->libraries.rows.count);
		if (!package.i)
			package = take_text(&finder, put_by_name(&finder.text, profile, func,
								 languages[library]));
		TK_PUSH(profile->packages, package);
	}
	tk_buffer_release(&finder.text);
	tk_map_release(&finder.of_path);
	tk_map_release(&finder.distributions);
}

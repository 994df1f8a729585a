// Finds the binaries that perf.data refers to.
#include "formats/perf_data/mapped_files.h"

#include <fcntl.h>

#include "base/hash.h"
#include "base/text.h"
#include "process/clock.h"
#include "symbols/build_id.h"
#include "symbols/elf_file.h"

enum {
	LONGEST_BUILD_ID_DIGITS = 40, // perf cuts longer ones.
	NAMES_IN_WARNING = 4,
};

void tk_mapped_files_release(struct tk_mapped_files *files)
{
	for (size_t i = 0; i < files->rows.count; i++)
		free(files->rows.items[i].found_path);
	TK_CLEAR(files->rows);
	tk_map_release(&files->by_identity);
	tk_symbol_search_destroy(TK_TAKE(files->search));
}

uint32_t tk_mapped_files_add(struct tk_mapped_files *files, const struct tk_perf_mmap *mmap)
{
	struct tk_profile *profile = files->metadata->profile;
	TK_AUTO(free)
	char *id = tk_build_id_text(mmap->build_id.at, tk_cursor_left(&mmap->build_id));
	struct tk_mapped_file file = {.path = tk_intern(profile, mmap->path),
				      .build_id = tk_intern(profile, id),
				      .inode = mmap->inode,
				      .is_jit_symbols = mmap->protection & TK_SIMPLEPERF_PROT_JIT};
	uint64_t identity = tk_hash_add(tk_hash_pair(file.path.i, file.build_id.i), file.inode);
	uint32_t *row = tk_map_slot(&files->by_identity, identity + file.is_jit_symbols);
	if (*row == TK_NONE) {
		*row = (uint32_t)files->rows.count;
		TK_PUSH(files->rows, file);
	}
	return *row;
}

const char *tk_mapped_file_build_id(const struct tk_mapped_files *files, uint32_t row)
{
	const struct tk_mapped_file *file = &files->rows.items[row];
	const struct tk_profile *profile = files->metadata->profile;
	return file->build_id.i
		       ? tk_string(profile, file->build_id)
		       : tk_perfdata_build_id(files->metadata, tk_string(profile, file->path));
}

char *tk_perf_cache_path(const char *build_id, const char *name)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (strlen(build_id) <= 2 || (!chosen && !home))
		return NULL;
	return tk_format("%s%s/.build-id/%.2s/%s%s%s", chosen ? chosen : home,
			 chosen ? "" : "/.debug", build_id, build_id + 2, *name ? "/" : "", name);
}

// perf pads an id of under 20 bytes with zeros.
static bool is_same_build(const char *recorded, const char *found)
{
	size_t length = strlen(recorded);
	return !strncmp(recorded, found, length) &&
	       (length == LONGEST_BUILD_ID_DIGITS || !found[length + strspn(found + length, "0")]);
}

// Takes `path`, which may be NULL.
static bool try_path(struct tk_mapped_file *file, const char *build_id, char *path)
{
	TK_AUTO(elf_file) struct tk_elf_file *elf = path ? tk_elf_file_open(path) : NULL;
	if (elf && is_same_build(build_id, elf->build_id))
		file->found_path = path;
	else
		free(path);
	return file->found_path;
}

static bool find_by_build_id(struct tk_mapped_files *files, struct tk_mapped_file *file,
			     const char *path, const char *id)
{
	bool is_vdso = !strcmp(path, TK_VDSO_NAME);
	// Before 2016, the cache had the file itself in the place of the folder.
	if ((*path == '/' && try_path(file, id, tk_strdup(path))) ||
	    try_path(file, id, tk_perf_cache_path(id, is_vdso ? "vdso" : "elf")) ||
	    try_path(file, id, tk_perf_cache_path(id, "")))
		return true;
	if (is_vdso) {
		TK_AUTO(binary_file) struct tk_binary_file *own = tk_copy_vdso();
		TK_AUTO(elf_file)
		struct tk_elf_file *elf =
			own ? tk_elf_file_adopt(fcntl(own->fd, F_DUPFD_CLOEXEC, 0), path) : NULL;
		if (elf && is_same_build(id, elf->build_id))
			return true;
	}
	if (!files->search)
		files->search = tk_symbol_search_create(files->in->symbol_dirs);
	TK_AUTO(elf_file) struct tk_elf_file *elf = tk_search_binary(files->search, id);
	return elf && try_path(file, id, tk_strdup(elf->path));
}

static bool find_by_inode(struct tk_mapped_files *files, struct tk_mapped_file *file,
			  const char *path)
{
	bool from_here = tk_perfdata_is_from_here(files->metadata);
	if (*path != '/')
		return from_here && !strcmp(path, TK_VDSO_NAME);
	struct stat status;
	int64_t recorded_ns = tk_timespec_ns(files->in->modified);
	if (stat(path, &status) || (file->inode ? file->inode != status.st_ino : !from_here) ||
	    (recorded_ns && tk_timespec_ns(status.st_mtim) > recorded_ns))
		return false;
	file->found_path = tk_strdup(path);
	return true;
}

struct tk_binary_file *tk_mapped_file_open(struct tk_mapped_files *files, uint32_t row)
{
	struct tk_mapped_file *file = &files->rows.items[row];
	if (file->result == TK_MAPPED_NOT_SOUGHT) {
		TK_AUTO(free)
		char *path = tk_strdup(tk_string(files->metadata->profile, file->path));
		tk_trim_deleted(path);
		const char *id = tk_mapped_file_build_id(files, row);
		bool found = *id ? find_by_build_id(files, file, path, id)
				 : find_by_inode(files, file, path);
		file->result = found                                 ? TK_MAPPED_FOUND
			       : *path == '/' && !access(path, R_OK) ? TK_MAPPED_CHANGED
								     : TK_MAPPED_MISSING;
	}
	if (file->result != TK_MAPPED_FOUND)
		return NULL;
	if (!file->found_path)
		return tk_copy_vdso();
	// Opening a pipe or a device can block, or do things.
	struct stat status;
	bool regular = !stat(file->found_path, &status) && S_ISREG(status.st_mode);
	return regular ? tk_binary_file_adopt(
				 open(file->found_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK))
		       : NULL;
}

static void warn_of(const struct tk_mapped_files *files, enum tk_search_result result,
		    const char *cause)
{
	struct tk_profile *profile = files->metadata->profile;
	TK_AUTO(buffer) struct tk_buffer names = {0};
	size_t count = 0;
	bool has_build_id = false;
	for (uint32_t row = 0; row < files->rows.count; row++) {
		const struct tk_mapped_file *file = &files->rows.items[row];
		if (file->result != result)
			continue;
		has_build_id |= *tk_mapped_file_build_id(files, row) != 0;
		if (count++ < NAMES_IN_WARNING)
			tk_buffer_printf(&names, "%s%s", count > 1 ? ", " : "",
					 tk_base_name(tk_string(profile, file->path)));
	}
	if (count > NAMES_IN_WARNING)
		tk_buffer_printf(&names, " and %zu more", count - NAMES_IN_WARNING);
	if (count)
		tk_profile_warn(profile, "functions have no names in %s, %s%s",
				tk_buffer_string(&names), cause,
				has_build_id
					? "; put the recorded builds in a folder, and run: tokay "
					  "symbolicate FILE --symbols FOLDER"
					: "");
}

void tk_mapped_files_warn(const struct tk_mapped_files *files)
{
	warn_of(files, TK_MAPPED_CHANGED,
		tk_perfdata_is_from_here(files->metadata)
			? "which changed after the recording"
			: "of which this machine has another build than the one recorded");
	warn_of(files, TK_MAPPED_MISSING, "which tokay cannot find on this machine");
}

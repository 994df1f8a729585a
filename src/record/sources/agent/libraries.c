// Finds the file behind each module that an agent reports.
#include "record/sources/agent/libraries.h"

#include <fcntl.h>
#include <limits.h>

#include "base/prefix.h"
#include "base/text.h"
#include "process/binaries.h"
#include "symbols/build_id.h"

// The loader's name for a library means something only in the process: it may be relative to where
// that is, or lie under its root, or name one of its descriptors.
static struct tk_binary_file *open_library(const struct tk_image *image, const char *name,
					   char **path)
{
	pid_t pid = image->process->pid;
	const char *own = tk_after_prefix(name, "/proc/self/");
	TK_AUTO(free)
	char *inside = own ? tk_format("/proc/%d/%s", pid, own)
			   : tk_format("/proc/%d/%s/%s", pid, *name == '/' ? "root" : "cwd", name);
	*path = *name == '/' ? tk_strdup(name) : tk_format("%s/%s", image->folder, name);
	struct tk_binary_file *file = image->process->gone ? NULL : tk_binary_file_open(inside, 0);
	return file || own ? file : tk_binary_file_open(*path, 0);
}

// For a library that is not to be had by its name, but that the process may still have mapped.
static struct tk_binary_file *rescue_library(const struct tk_image *image, uint64_t start,
					     char **path)
{
	pid_t pid = image->process->pid;
	struct tk_mapping mapping;
	if (image->process->gone || !tk_read_mapping_from(pid, start, &mapping))
		return NULL;
	TK_AUTO(free) char *mapped_path = mapping.path;
	TK_AUTO(binaries) struct tk_binaries *binaries = tk_binaries_create();
	struct tk_loaded_binary loaded;
	if (!mapping.path || mapping.header > start || !mapping.header ||
	    !tk_binaries_acquire(binaries, pid, &mapping, &loaded))
		return NULL;
	free(*path);
	*path = TK_TAKE(mapped_path);
	return tk_binaries_file(binaries, loaded.binary);
}

// For a program whose descriptor there was no room for. The process may be running another by now.
static struct tk_binary_file *find_program(const struct tk_image *image, const char *name)
{
	TK_AUTO(free) char *link = tk_format("/proc/%d/exe", image->process->pid);
	TK_AUTO(free) char *path = tk_read_file_link("%s", link);
	return path && !strcmp(tk_base_name(path), name) ? tk_binary_file_open(link, 0) : NULL;
}

static struct tk_binary_file *open_program(const struct tk_image *image, const char *name)
{
	if (image->program_fd < 0)
		return find_program(image, name);
	TK_AUTO(free) char *path = tk_format("/proc/self/fd/%d", image->program_fd);
	struct tk_binary_file *file = tk_binary_file_open(path, 0);
	// A program may be one that its user can run but not read by its path.
	return file ? file : tk_binary_file_preserve(fcntl(image->program_fd, F_DUPFD_CLOEXEC, 0));
}

// Takes `file`, which may be NULL.
static tk_library_id add(struct tk_recording *recording, const char *path, const char *build_id,
			 struct tk_binary_file *file)
{
	if (file && file->path && strcmp(path, TK_VDSO_NAME) != 0)
		path = file->path;
	tk_library_id library = tk_symbolizer_add_library(recording->symbolizer, recording->profile,
							  path, build_id, file);
	tk_binary_file_destroy(file);
	return library;
}

tk_library_id tk_library_of_module(struct tk_recording *recording, const struct tk_image *image,
				   uint32_t module)
{
	if (module >= TK_MAX_MODULES)
		return TK_NO_LIBRARY;
	struct tk_shared_module row;
	memcpy(&row, &image->shared->modules[module], sizeof row);
	if (!row.kind || row.path_size > PATH_MAX || row.build_id_size > sizeof row.build_id ||
	    row.path_offset > TK_PATH_POOL_BYTES - row.path_size)
		return TK_NO_LIBRARY;
	TK_AUTO(free) char *build_id = tk_build_id_text(row.build_id, row.build_id_size);

	if (row.kind == TK_MODULE_VDSO)
		return add(recording, TK_VDSO_NAME, build_id, tk_copy_vdso());
	const char *program = tk_process_name(recording, image->process);
	if (row.kind == TK_MODULE_PROGRAM)
		return add(recording, program, build_id, open_program(image, program));
	TK_AUTO(free)
	char *name = tk_strndup(image->shared->paths + row.path_offset, row.path_size);
	TK_AUTO(free) char *path = NULL;
	struct tk_binary_file *file =
		module < image->module_files.count
			? tk_binary_file_share(image->module_files.items[module])
			: NULL;
	if (file)
		path = tk_strdup(name);
	else
		file = open_library(image, name, &path);
	if (file && !*build_id && tk_binary_file_changed_since(file, row.seen_ns, false)) {
		tk_binary_file_destroy(file);
		file = tk_binary_file_stand_in(TK_FILE_OVERWRITTEN, -1, 0);
	}
	file = file ? file : rescue_library(image, row.start, &path);
	return add(recording, path, build_id,
		   file ? file : tk_binary_file_stand_in(TK_FILE_MISSING, -1, 0));
}

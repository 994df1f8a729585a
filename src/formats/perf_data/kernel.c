// Finds the symbols of the kernel that was recorded: in the file itself, in /proc/kallsyms if that
// kernel is running now, or in the copy of it that perf keeps in its cache.
#include "formats/perf_data/kernel.h"

#include <fcntl.h>

#include "base/prefix.h"
#include "formats/perf_data/mapped_files.h"
#include "process/elf_image.h"
#include "symbols/build_id.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum {
	READ_STEP_BYTES = 64 << 10
};

void tk_perfdata_kernel_release(struct tk_perfdata_kernel *kernel)
{
	tk_address_space_destroy(kernel->parts);
	tk_kernel_frames_destroy(kernel->symbols);
	tk_map_release(&kernel->frames);
}

static void add_part(struct tk_perfdata_kernel *kernel, const struct tk_mapping *mapping)
{
	if (!kernel->parts)
		kernel->parts = tk_address_space_create_offline(NULL, NULL);
	tk_address_space_add(kernel->parts, mapping);
}

void tk_perfdata_kernel_map(struct tk_perfdata_kernel *kernel, const struct tk_perf_mmap *mmap)
{
	struct tk_profile *profile = kernel->metadata->profile;
	const char *anchor = tk_after_prefix(mmap->path, KERNEL_PATH);
	if (!anchor) {
		add_part(kernel,
			 &(struct tk_mapping){mmap->start, mmap->end, .path = (char *)mmap->path,
					      .tag = tk_intern(profile, mmap->path).i});
		return;
	}
	TK_AUTO(free)
	char *id = tk_build_id_text(mmap->build_id.at, tk_cursor_left(&mmap->build_id));
	kernel->anchor = tk_intern(profile, anchor);
	kernel->anchor_address = mmap->offset;
	kernel->end = mmap->end;
	kernel->build_id = tk_intern(profile, id);
}

void tk_perfdata_kernel_add_symbol(struct tk_perfdata_kernel *kernel,
				   const struct tk_perf_ksymbol *symbol)
{
	const char *name = symbol->removed ? "" : symbol->name;
	add_part(kernel, &(struct tk_mapping){symbol->address, symbol->address + symbol->size,
					      .tag = tk_intern(kernel->metadata->profile, name).i});
}

// Files in /proc and /sys do not tell their size. `path` may be NULL.
static void read_file(const char *path, struct tk_buffer *out)
{
	TK_AUTO(close) int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	for (ssize_t got;
	     (got = read(fd, tk_buffer_reserve(out, READ_STEP_BYTES), READ_STEP_BYTES)) > 0;)
		out->size += (size_t)got;
}

static bool is_running_now(const struct tk_perfdata_kernel *kernel, const char *build_id)
{
	TK_AUTO(buffer) struct tk_buffer notes = {0};
	read_file("/sys/kernel/notes", &notes);
	struct tk_cursor id = tk_find_build_id(tk_cursor_over(notes.data, notes.size), 4);
	TK_AUTO(free) char *running = tk_build_id_text(id.at, tk_cursor_left(&id));
	return *build_id && *running ? tk_starts_with(running, build_id)
				     : tk_perfdata_is_from_here(kernel->metadata);
}

// NULL unless the file has symbols, and it is known where they were. `path` may be NULL.
static struct tk_kernel_frames *try_kallsyms(const struct tk_perfdata_kernel *kernel,
					     const char *path)
{
	struct tk_profile *profile = kernel->metadata->profile;
	if (!kernel->anchor_address || !kernel->anchor.i)
		return NULL;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	read_file(path, &text);
	struct tk_kernel_frames *symbols =
		tk_kernel_frames_parse(profile, tk_cursor_over(text.data, text.size));
	uint64_t anchor = tk_kernel_symbol_address(symbols, tk_string(profile, kernel->anchor));
	if (!anchor) {
		tk_kernel_frames_destroy(symbols);
		return NULL;
	}
	if (anchor != kernel->anchor_address)
		tk_kernel_frames_relocate(symbols, kernel->anchor_address - anchor);
	return symbols;
}

// A file that is cut short does not say which kernel it is from, but it has the size of its code.
static struct tk_kernel_frames *try_running_kernel(const struct tk_perfdata_kernel *kernel,
						   const char *build_id)
{
	bool is_told = *build_id || kernel->metadata->kernel_release.i;
	if (is_told && !is_running_now(kernel, build_id))
		return NULL;
	struct tk_kernel_frames *symbols = try_kallsyms(kernel, "/proc/kallsyms");
	if (symbols && !is_told && tk_kernel_symbol_address(symbols, "_etext") != kernel->end)
		tk_kernel_frames_destroy(TK_TAKE(symbols));
	return symbols;
}

static struct tk_kernel_frames *find_symbols(struct tk_perfdata_kernel *kernel)
{
	struct tk_perfdata_metadata *metadata = kernel->metadata;
	const char *build_id = kernel->build_id.i ? tk_string(metadata->profile, kernel->build_id)
						  : tk_perfdata_build_id(metadata, KERNEL_PATH);
	struct tk_kernel_frames *symbols = NULL;
	TK_AUTO(free) char *cached = tk_perf_cache_path(build_id, "kallsyms");
	if (!metadata->kallsyms.size)
		symbols = try_running_kernel(kernel, build_id);
	if (!metadata->kallsyms.size && !symbols)
		symbols = try_kallsyms(kernel, cached);
	kernel->lacks_names = !symbols && !metadata->kallsyms.size;
	return symbols ? symbols
		       : tk_kernel_frames_parse(
				 metadata->profile,
				 tk_cursor_over(metadata->kallsyms.data, metadata->kallsyms.size));
}

static tk_string_id saved_name(const struct tk_perfdata_kernel *kernel,
			       const struct tk_mapping *module, uint64_t address)
{
	const struct tk_simpleperf_symbols *saved = &kernel->metadata->symbols;
	const struct tk_simpleperf_file *file =
		module ? tk_simpleperf_file_at(saved, (tk_string_id){module->tag}) : NULL;
	tk_string_id name =
		file ? tk_simpleperf_name(file, tk_simpleperf_address(file, module, address))
		     : (tk_string_id){0};
	file = tk_simpleperf_file_at(saved, tk_intern(kernel->metadata->profile, KERNEL_PATH));
	return name.i ? name : tk_simpleperf_name(file, address);
}

static tk_frame_id make_frame(struct tk_perfdata_kernel *kernel, const struct tk_mapping *module,
			      uint64_t address)
{
	struct tk_profile *profile = kernel->metadata->profile;
	tk_string_id name = saved_name(kernel, module, address);
	if (name.i)
		return tk_kernel_frame_named(profile, tk_string(profile, name));
	if (!kernel->symbols)
		kernel->symbols = find_symbols(kernel);
	return tk_kernel_frame(kernel->symbols, address);
}

tk_frame_id tk_perfdata_kernel_frame(struct tk_perfdata_kernel *kernel, uint64_t address)
{
	struct tk_profile *profile = kernel->metadata->profile;
	const struct tk_mapping *part =
		kernel->parts ? tk_address_space_mapping(kernel->parts, address) : NULL;
	if (part && !part->path && part->tag)
		return tk_kernel_frame_named(profile,
					     tk_string(profile, (tk_string_id){part->tag}));
	uint32_t *known = tk_map_slot(&kernel->frames, address);
	if (*known == TK_NONE)
		*known = make_frame(kernel, part, address).i;
	return (tk_frame_id){*known};
}

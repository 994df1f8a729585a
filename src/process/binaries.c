// Finds the file behind a mapping, and keeps one copy of what is read from it.
#include "process/binaries.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "hotspot/vm.h"
#include "process/elf_image.h"
#include "process/go_rows.h"
#include "process/mappings.h"
#include "process/memory.h"
#include "symbols/build_id.h"

// A code is this flag, the binary's index, and the distance from the binary's first address.
#define CODE_IN_BINARY (UINT64_C(1) << 63)
enum {
	DISTANCE_BITS = 40,
	MAX_BINARIES = 1 << 21,
	MAX_TEXT_BYTES = 4 << 20
};

struct binary {
	struct tk_binary public;
	struct tk_elf_image image;
	uint64_t first_address;
	uint64_t file_version; // Of `fd`, when it was opened.
	unsigned users;
	bool has_tables;
	struct tk_elf_tables tables;
	struct tk_go_table *go; // May be NULL.
};

struct tk_binaries {
	TK_ARRAY(struct binary *) all;
	struct tk_map by_identity;
	struct tk_rule_cache rules;
	struct tk_java_names *java_names; // NULL until a JVM is met.
	// The code last read, at its ELF addresses.
	const struct binary *text_binary;
	uint64_t text_start;
	TK_ARRAY(uint8_t) text;
};

struct tk_binaries *tk_binaries_create(void)
{
	return TK_NEW(struct tk_binaries, 1);
}

static void close_file(struct binary *binary)
{
	if (binary->public.fd >= 0)
		close(binary->public.fd);
	binary->public.fd = -1;
}

static void unload(struct binary *binary)
{
	close_file(binary);
	free((void *)binary->tables.frames.bytes);
	binary->tables = (struct tk_elf_tables){0};
	tk_go_table_destroy(TK_TAKE(binary->go));
	binary->has_tables = false;
}

void tk_binaries_destroy(struct tk_binaries *binaries)
{
	if (!binaries)
		return;
	for (size_t i = 0; i < binaries->all.count; i++) {
		struct binary *binary = binaries->all.items[i];
		unload(binary);
		free(binary->image.segments);
		free(binary->public.path);
		free(binary->public.build_id);
		free(binary);
	}
	if (binaries->java_names)
		free(binaries->java_names->table);
	free(binaries->java_names);
	free(binaries->all.items);
	free(binaries->text.items);
	tk_map_release(&binaries->by_identity);
	free(binaries);
}

struct tk_java_names *tk_binaries_java_names(struct tk_binaries *binaries)
{
	if (!binaries->java_names) {
		binaries->java_names = TK_NEW(struct tk_java_names, 1);
		binaries->java_names->table = tk_alloc(TK_JAVA_NAMES_BYTES, 1);
	}
	return binaries->java_names;
}

struct tk_rule_cache *tk_binaries_rules(struct tk_binaries *binaries)
{
	return &binaries->rules;
}

const struct tk_binary *tk_binaries_locate(const struct tk_binaries *binaries, uint64_t code,
					   uint64_t *address)
{
	uint64_t index = (code ^ CODE_IN_BINARY) >> DISTANCE_BITS;
	*address = code;
	if (index >= binaries->all.count)
		return NULL;
	const struct binary *binary = binaries->all.items[index];
	*address = binary->first_address + code % (UINT64_C(1) << DISTANCE_BITS);
	return &binary->public;
}

// A number that changes when the file is written to.
static uint64_t file_version(int fd)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return 0;
	uint64_t hash = tk_hash_add((uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec);
	return tk_hash_add(hash, (uint64_t)status.st_mtim.tv_nsec);
}

// Devices are not compared: on overlayfs and btrfs, stat and the maps file give different ones.
static int open_if_same(const char *path, uint64_t inode)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_ino != inode)
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static int open_mapped_file(pid_t task, const struct tk_mapping *mapping)
{
	if (!mapping->inode)
		return tk_copy_vdso();
	char *paths[] = {
		tk_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, task, mapping->start,
			  mapping->end),
		tk_format("/proc/%d/root%s", task, mapping->path),
		tk_format("/proc/%d/exe", task),
		tk_strdup(mapping->path),
	};
	int fd = -1;
	for (size_t i = 0; i < TK_COUNT(paths); i++) {
		if (fd < 0)
			fd = open_if_same(paths[i], mapping->inode);
		free(paths[i]);
	}
	return fd;
}

static bool find_bias(const struct tk_elf_image *image, const struct tk_mapping *mapping,
		      uint64_t *out)
{
	uint64_t end_offset = mapping->offset + (mapping->end - mapping->start);
	for (unsigned i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    segment->p_offset < end_offset &&
		    mapping->offset < segment->p_offset + segment->p_filesz) {
			*out = mapping->start - mapping->offset + segment->p_offset -
			       segment->p_vaddr;
			return true;
		}
	}
	return false;
}

static enum tk_presence check_build_id(const struct tk_elf_image *image, pid_t task, uint64_t bias)
{
	uint8_t id[sizeof image->build_id];
	size_t size = image->build_id_size;
	if (!size ||
	    tk_remote_read(task, bias + image->build_id_address, id, size) != (ssize_t)size)
		return TK_PRESENCE_UNKNOWN;
	return memcmp(id, image->build_id, size) ? TK_PRESENCE_GONE : TK_PRESENCE_CONFIRMED;
}

// Reads the headers from `fd` or, with -1, from the process.
static bool open_image(int fd, pid_t task, const struct tk_mapping *mapping,
		       struct tk_elf_image *image, uint64_t *bias)
{
	struct tk_elf_source source = {.fd = fd, .task = task};
	if (!tk_elf_image_open(&source, fd < 0 ? mapping->header : 0, image))
		return false;
	if (find_bias(image, mapping, bias) &&
	    check_build_id(image, task, *bias) != TK_PRESENCE_GONE)
		return true;
	free(image->segments);
	return false;
}

static uint64_t identity(const struct tk_mapping *mapping, const struct tk_elf_image *image, int fd)
{
	uint64_t hash = tk_hash_bytes(mapping->path, strlen(mapping->path));
	hash = tk_hash_add(tk_hash_add(hash, mapping->device), mapping->inode);
	hash = tk_hash_add(
		hash, tk_hash_bytes(image->segments, image->header.e_phnum * sizeof(Elf64_Phdr)));
	return tk_hash_add(hash, image->build_id_size
					 ? tk_hash_bytes(image->build_id, image->build_id_size)
					 : file_version(fd));
}

// Takes the image.
static struct binary *intern(struct tk_binaries *binaries, const struct tk_mapping *mapping,
			     const struct tk_elf_image *image, int fd)
{
	uint32_t *index = tk_map_slot(&binaries->by_identity, identity(mapping, image, fd));
	if (*index != UINT32_MAX) {
		free(image->segments);
		return binaries->all.items[*index];
	}
	*index = (uint32_t)binaries->all.count;
	struct binary *binary = TK_NEW(struct binary, 1);
	binary->public = (struct tk_binary){
		.index = *index,
		.path = tk_strdup(mapping->path),
		.build_id = tk_build_id_text(image->build_id, image->build_id_size),
		.fd = -1,
	};
	binary->image = *image;
	struct tk_unwind_module module = {0};
	tk_unwind_module_describe(&module, image->segments, image->header.e_phnum, 0);
	binary->first_address = module.start & -UINT64_C(0x10000); // Mappings start on a page.
	TK_PUSH(binaries->all, binary);
	return binary;
}

bool tk_binaries_acquire(struct tk_binaries *binaries, pid_t task, const struct tk_mapping *mapping,
			 struct tk_loaded_binary *out)
{
	if (binaries->all.count == MAX_BINARIES)
		return false;
	struct tk_elf_image image;
	uint64_t bias;
	TK_AUTO(close) int fd = open_mapped_file(task, mapping);
	bool from_file = fd >= 0 && open_image(fd, task, mapping, &image, &bias);
	if (!from_file && !(mapping->header && open_image(-1, task, mapping, &image, &bias)))
		return false;

	struct binary *binary = intern(binaries, mapping, &image, from_file ? fd : -1);
	uint64_t first = bias + binary->first_address;
	if ((mapping->start - first) >> DISTANCE_BITS || (mapping->end - first) >> DISTANCE_BITS)
		return false;
	if (from_file && binary->public.fd < 0) {
		binary->file_version = file_version(fd);
		binary->public.fd = fd;
		fd = -1;
	}
	binary->users++;
	uint64_t first_code = CODE_IN_BINARY | (uint64_t)binary->public.index << DISTANCE_BITS;
	*out = (struct tk_loaded_binary){
		.module = {mapping->start, mapping->end, .code_offset = first_code - first},
		.binary = &binary->public,
		.bias = bias,
	};
	return true;
}

void tk_binaries_release(struct tk_loaded_binary *loaded)
{
	struct binary *binary = (struct binary *)TK_TAKE(loaded->binary);
	if (binary && !--binary->users)
		unload(binary);
}

enum tk_presence tk_binaries_check(const struct tk_loaded_binary *loaded, pid_t task)
{
	return check_build_id(&((struct binary *)loaded->binary)->image, task, loaded->bias);
}

static struct tk_elf_source choose_source(struct binary *binary, pid_t task, uint64_t bias)
{
	if (file_version(binary->public.fd) != binary->file_version)
		close_file(binary);
	return (struct tk_elf_source){binary->public.fd, task, bias};
}

// Makes `binaries->text` hold the ELF addresses from `start` to `end`.
static bool load_text(struct tk_binaries *binaries, struct tk_loaded_binary *loaded, pid_t task,
		      uint64_t start, uint64_t end)
{
	struct binary *binary = (struct binary *)loaded->binary;
	if (binaries->text_binary == binary && start >= binaries->text_start &&
	    end - binaries->text_start <= binaries->text.count)
		return true;
	struct tk_elf_source source = choose_source(binary, task, loaded->bias);
	TK_RESERVE(binaries->text, end - start);
	bool read = tk_elf_image_read(&binary->image, &source, start, binaries->text.items,
				      end - start);
	binaries->text_binary = read ? binary : NULL;
	binaries->text_start = start;
	binaries->text.count = end - start;
	return read;
}

// Narrows a range of the process's addresses to the code of this mapping.
static bool clip_to_text(const struct tk_loaded_binary *loaded, uint64_t *start, uint64_t *end)
{
	const struct tk_elf_image *image = &((struct binary *)loaded->binary)->image;
	*start = TK_MAX(*start, loaded->module.start);
	*end = TK_MIN(*end, loaded->module.end);
	for (unsigned i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		uint64_t first = TK_MAX(*start, loaded->bias + segment->p_vaddr);
		uint64_t last = TK_MIN(*end, loaded->bias + segment->p_vaddr + segment->p_filesz);
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && first < last) {
			*start = first;
			*end = last;
			return last - first <= MAX_TEXT_BYTES;
		}
	}
	return false;
}

static bool find_go_row(const struct tk_unwind_module *module, uint64_t address, struct tk_row *out)
{
	const struct tk_loaded_binary *loaded = (const struct tk_loaded_binary *)module;
	return tk_go_find_row(((struct binary *)loaded->binary)->go, address - loaded->bias, out);
}

void tk_binaries_load(struct tk_binaries *binaries, struct tk_loaded_binary *loaded, pid_t task,
		      uint64_t start, uint64_t end)
{
	struct binary *binary = (struct binary *)loaded->binary;
	uint64_t bias = loaded->bias;
	if (!binary->has_tables) {
		struct tk_elf_source source = choose_source(binary, task, bias);
		binary->has_tables = tk_elf_image_tables(&binary->image, &source, &binary->tables);
		binary->go = binary->has_tables ? tk_go_table_read(source.fd) : NULL;
	}
	const struct tk_elf_tables *tables = &binary->tables;
	struct tk_unwind_module *module = &loaded->module;
	module->find_row = binary->go ? find_go_row : NULL;
	module->eh_frame_hdr = tables->eh_frame_hdr ? bias + tables->eh_frame_hdr : 0;
	module->eh_frame = tables->eh_frame ? bias + tables->eh_frame : 0;
	module->frames = (struct tk_window){bias + tables->frames.start, bias + tables->frames.end,
					    tables->frames.bytes};

	// Without its tables the code would be read in their place, and that rule cached for good.
	module->text = (struct tk_window){0};
	if (binary->has_tables && clip_to_text(loaded, &start, &end) &&
	    load_text(binaries, loaded, task, start - bias, end - bias))
		module->text = (struct tk_window){
			start, end, binaries->text.items + (start - bias - binaries->text_start)};
}

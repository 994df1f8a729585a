// Finds the file behind a mapping, and keeps one copy of what is read from it.
#include "process/binaries.h"

#include <pthread.h>

#include "base/hash.h"
#include "base/prefix.h"
#include "base/text.h"
#include "process/elf_image.h"
#include "process/exports.h"
#include "process/go_rows.h"
#include "process/memory.h"
#include "runtimes/kinds.h"
#include "symbols/build_id.h"

// A frame key is this flag, the binary's index, and the distance from the binary's first address.
#define CODE_IN_BINARY (UINT64_C(1) << 63)
enum {
	DISTANCE_BITS = 40,
	MAX_BINARIES = 1 << 21,
	MAX_TEXT_BYTES = 4 << 20,
	// A program that is run again and again need not have its tables read each time.
	MAX_UNUSED = 16,
};

struct binary {
	struct tk_binary_info public;
	struct tk_binaries *owner;
	struct tk_binary_file *file; // May be NULL.
	struct tk_elf_image image;
	uint64_t first_address;
	unsigned users;
	bool has_tables;
	struct tk_elf_tables tables;
	struct tk_go_table *go; // May be NULL.
	bool was_searched;      // For runtimes.
	unsigned runtimes;
};

struct tk_binaries {
	pthread_mutex_t lock; // For changes to `all`, `names` and each binary's `file`.
	TK_ARRAY(struct binary *) all;
	TK_ARRAY(struct binary *) unused; // Those with no user that are still loaded, oldest first.
	struct tk_map by_identity;
	struct tk_rule_cache rules;
	struct tk_names *names; // NULL until a runtime is met.
	bool skips_scripts;
	// The code last read, at its ELF addresses.
	const struct binary *text_binary;
	uint64_t text_start;
	TK_ARRAY(uint8_t) text;
};

struct tk_binaries *tk_binaries_create(void)
{
	struct tk_binaries *binaries = TK_NEW(struct tk_binaries, 1);
	pthread_mutex_init(&binaries->lock, NULL);
	return binaries;
}

static void set_file(struct binary *binary, struct tk_binary_file *file)
{
	pthread_mutex_lock(&binary->owner->lock);
	tk_binary_file_destroy(binary->file);
	binary->file = tk_binary_file_share(file);
	pthread_mutex_unlock(&binary->owner->lock);
}

static void unload(struct binary *binary)
{
	set_file(binary, NULL);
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
	if (binaries->names)
		free(binaries->names->table);
	free(binaries->names);
	free(binaries->all.items);
	free(binaries->unused.items);
	free(binaries->text.items);
	pthread_mutex_destroy(&binaries->lock);
	tk_map_release(&binaries->by_identity);
	free(binaries);
}

struct tk_names *tk_binaries_names(struct tk_binaries *binaries)
{
	pthread_mutex_lock(&binaries->lock);
	if (!binaries->names) {
		binaries->names = TK_NEW(struct tk_names, 1);
		binaries->names->table = tk_alloc(TK_NAMES_BYTES, 1);
	}
	pthread_mutex_unlock(&binaries->lock);
	return binaries->names;
}

void tk_binaries_skip_scripts(struct tk_binaries *binaries, bool skips)
{
	binaries->skips_scripts = skips;
}

struct tk_rule_cache *tk_binaries_rules(struct tk_binaries *binaries)
{
	return &binaries->rules;
}

const struct tk_binary_info *tk_binaries_locate(struct tk_binaries *binaries, uint64_t frame_key,
						uint64_t *address)
{
	uint64_t index = (frame_key ^ CODE_IN_BINARY) >> DISTANCE_BITS;
	pthread_mutex_lock(&binaries->lock);
	const struct binary *binary =
		index < binaries->all.count ? binaries->all.items[index] : NULL;
	pthread_mutex_unlock(&binaries->lock);
	*address = binary ? binary->first_address + frame_key % (UINT64_C(1) << DISTANCE_BITS)
			  : frame_key;
	return binary ? &binary->public : NULL;
}

struct tk_binary_file *tk_binaries_file(struct tk_binaries *binaries,
					const struct tk_binary_info *binary)
{
	pthread_mutex_lock(&binaries->lock);
	struct tk_binary_file *file = tk_binary_file_share(((const struct binary *)binary)->file);
	pthread_mutex_unlock(&binaries->lock);
	return file;
}

int tk_binaries_descriptor(const struct tk_loaded_binary *loaded)
{
	const struct tk_binary_file *file = ((const struct binary *)loaded->binary)->file;
	return tk_binary_file_is_intact(file) ? file->fd : -1;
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

// What has been found out about a mapping.
struct finding {
	struct tk_binary_file *file;
	struct tk_elf_image image; // It has no segments if the binary could not be read.
	uint64_t bias;
	const char *build_id; // For that case.
};

// Reads the headers from `fd` or, with -1, from the process's memory at `header`.
static bool read_headers(struct finding *found, int fd, pid_t task, uint64_t header,
			 const struct tk_mapping *mapping)
{
	struct tk_elf_source source = {.fd = fd, .task = task};
	struct tk_elf_image image;
	uint64_t bias;
	if (!tk_elf_image_open(&source, header, &image))
		return false;
	if (!find_bias(&image, mapping, &bias)) {
		free(image.segments);
		return false;
	}
	free(found->image.segments);
	found->image = image;
	found->bias = bias;
	return true;
}

static uint64_t identity(const struct tk_mapping *mapping, const struct finding *found)
{
	const struct tk_elf_image *image = &found->image;
	uint64_t hash = tk_hash_bytes(mapping->path, strlen(mapping->path));
	hash = tk_hash_add(tk_hash_add(hash, mapping->device), mapping->inode);
	if (!image->segments)
		return tk_hash_add(hash, tk_hash_bytes(found->build_id, strlen(found->build_id)));
	hash = tk_hash_add(
		hash, tk_hash_bytes(image->segments, image->header.e_phnum * sizeof(Elf64_Phdr)));
	if (image->build_id_size)
		return tk_hash_add(hash, tk_hash_bytes(image->build_id, image->build_id_size));
	return tk_hash_add(hash, found->file ? found->file->version : 0);
}

// Takes the image.
static struct binary *intern(struct tk_binaries *binaries, const struct tk_mapping *mapping,
			     const struct finding *found)
{
	const struct tk_elf_image *image = &found->image;
	uint32_t *index = tk_map_slot(&binaries->by_identity, identity(mapping, found));
	if (*index != UINT32_MAX) {
		free(image->segments);
		return binaries->all.items[*index];
	}
	*index = (uint32_t)binaries->all.count;
	struct binary *binary = TK_NEW(struct binary, 1);
	binary->public = (struct tk_binary_info){
		.index = *index,
		.unread = !image->segments,
		.path = tk_strdup(mapping->path),
		.build_id = image->segments
				    ? tk_build_id_text(image->build_id, image->build_id_size)
				    : tk_strdup(found->build_id),
	};
	binary->owner = binaries;
	binary->image = *image;
	if (image->segments) {
		struct tk_unwind_module module = {0};
		tk_unwind_module_describe(&module, image->segments, image->header.e_phnum, 0);
		binary->first_address =
			module.start & -UINT64_C(0x10000); // Mappings start on a page.
	}
	pthread_mutex_lock(&binaries->lock);
	TK_PUSH(binaries->all, binary);
	pthread_mutex_unlock(&binaries->lock);
	return binary;
}

static void forget_unused(struct tk_binaries *binaries, size_t row)
{
	struct binary **unused = binaries->unused.items;
	memmove(unused + row, unused + row + 1, (--binaries->unused.count - row) * sizeof(void *));
}

static bool use(struct tk_binaries *binaries, const struct tk_mapping *mapping,
		const struct finding *found, struct tk_loaded_binary *out)
{
	if (binaries->all.count == MAX_BINARIES) {
		free(found->image.segments);
		return false;
	}
	struct binary *binary = intern(binaries, mapping, found);
	uint64_t first = found->bias + binary->first_address;
	if ((mapping->start - first) >> DISTANCE_BITS || (mapping->end - first) >> DISTANCE_BITS)
		return false;
	if (found->file && !tk_binary_file_is_intact(binary->file))
		set_file(binary, found->file);
	for (size_t row = binary->users ? 0 : binaries->unused.count; row--;)
		if (binaries->unused.items[row] == binary)
			forget_unused(binaries, row);
	binary->users++;
	uint64_t first_code = CODE_IN_BINARY | (uint64_t)binary->public.index << DISTANCE_BITS;
	*out = (struct tk_loaded_binary){
		.module = {mapping->start, mapping->end, .key_offset = first_code - first},
		.binary = &binary->public,
		.bias = found->bias,
	};
	return true;
}

static struct finding nothing_found(const struct tk_mapping *mapping, const char *build_id)
{
	return (struct finding){.bias = mapping->start - mapping->offset, .build_id = build_id};
}

// Where the process has the start of the mapping's file now, or 0. A record may be of a mapping
// that another has since replaced.
static uint64_t find_header(pid_t task, const struct tk_mapping *mapping)
{
	struct tk_mapping now;
	if (!mapping->time_ns || !tk_read_mapping_from(task, mapping->start, &now))
		return mapping->time_ns ? 0 : mapping->header;
	free(now.path);
	return now.inode == mapping->inode && now.start < mapping->end ? now.header : 0;
}

// The same build may be back at its path, under another inode. If not, its exports will have to do.
static struct tk_binary_file *replace_file(pid_t task, const struct tk_mapping *mapping,
					   const struct finding *found)
{
	TK_AUTO(free) char *path = tk_format("/proc/%d/root%s", task, mapping->path);
	TK_AUTO(binary_file)
	struct tk_binary_file *file =
		found->image.build_id_size ? tk_binary_file_open(path, 0) : NULL;
	struct finding other = {0};
	bool same = file && file->fd >= 0 && read_headers(&other, file->fd, 0, 0, mapping) &&
		    check_build_id(&other.image, task, found->bias) == TK_PRESENCE_CONFIRMED;
	free(other.image.segments);
	return same ? TK_TAKE(file)
		    : tk_rescue_exports(&found->image,
					&(struct tk_elf_source){-1, task, found->bias});
}

// Runtimes map these to hold the code that they generate.
static bool is_shared_memory(const char *path)
{
	return tk_starts_with(path, "/memfd:") || tk_starts_with(path, "/dev/") ||
	       tk_starts_with(path, "/SYSV") || *path != '/';
}

// Fills in `found` for a mapping whose file could not be opened. False if it is of no binary.
static bool find_without_file(pid_t task, const struct tk_mapping *mapping, struct finding *found)
{
	uint64_t header = find_header(task, mapping);
	bool in_memory = header && read_headers(found, -1, task, header, mapping);
	char byte;
	if (!in_memory && (is_shared_memory(mapping->path) ||
			   (header && tk_remote_read(task, header, &byte, 1) > 0)))
		return false;
	if (in_memory && !found->file)
		found->file = replace_file(task, mapping, found);
	if (!found->file)
		found->file = tk_binary_file_stand_in(TK_FILE_MISSING, -1, 0);
	return true;
}

// The process may have loaded the new contents already, so its memory is no guide to a record.
static bool is_overwritten(pid_t task, const struct tk_mapping *mapping,
			   const struct finding *found)
{
	if (!mapping->time_ns)
		return check_build_id(&found->image, task, found->bias) == TK_PRESENCE_GONE;
	return mapping->inode && tk_binary_file_changed_since(found->file, mapping->time_ns,
							      found->image.build_id_size);
}

bool tk_binaries_acquire(struct tk_binaries *binaries, pid_t task, const struct tk_mapping *mapping,
			 struct tk_loaded_binary *out)
{
	struct finding found = nothing_found(mapping, "");
	found.file = tk_open_mapped_file(task, mapping);
	bool opened = found.file && found.file->fd >= 0;
	bool is_binary = opened ? read_headers(&found, found.file->fd, 0, 0, mapping)
				: find_without_file(task, mapping, &found);
	if (opened && (is_binary || !is_shared_memory(mapping->path)) &&
	    is_overwritten(task, mapping, &found)) {
		free(found.image.segments);
		tk_binary_file_destroy(found.file);
		found = nothing_found(mapping, "");
		found.file = tk_binary_file_stand_in(TK_FILE_OVERWRITTEN, -1, 0);
		is_binary = true;
	}
	bool used = is_binary && use(binaries, mapping, &found, out);
	tk_binary_file_destroy(found.file);
	return used;
}

bool tk_binaries_acquire_file(struct tk_binaries *binaries, const struct tk_mapping *mapping,
			      struct tk_binary_file *file, const char *build_id,
			      struct tk_loaded_binary *out)
{
	struct finding found = nothing_found(mapping, build_id);
	if (file && file->fd >= 0)
		read_headers(&found, file->fd, 0, 0, mapping);
	found.file = file;
	return use(binaries, mapping, &found, out);
}

void tk_binaries_retain(const struct tk_loaded_binary *loaded)
{
	if (loaded->binary)
		((struct binary *)loaded->binary)->users++;
}

void tk_binaries_release(struct tk_loaded_binary *loaded)
{
	struct binary *binary = (struct binary *)TK_TAKE(loaded->binary);
	if (!binary || --binary->users)
		return;
	struct tk_binaries *binaries = binary->owner;
	TK_PUSH(binaries->unused, binary);
	if (binaries->unused.count > tk_binary_files_allowance(MAX_UNUSED) ||
	    tk_binary_files_are_crowded()) {
		unload(binaries->unused.items[0]);
		forget_unused(binaries, 0);
	}
}

enum tk_presence tk_binaries_check(const struct tk_loaded_binary *loaded, pid_t task)
{
	return check_build_id(&((struct binary *)loaded->binary)->image, task, loaded->bias);
}

static struct tk_elf_source choose_source(const struct tk_loaded_binary *loaded, pid_t task)
{
	return (struct tk_elf_source){tk_binaries_descriptor(loaded), task, loaded->bias};
}

struct tk_runtime_binary tk_binaries_describe(const struct tk_loaded_binary *loaded)
{
	const struct binary *binary = (const struct binary *)loaded->binary;
	struct tk_runtime_binary described;
	tk_runtime_binary_describe(&described, binary->image.segments,
				   binary->image.segments ? binary->image.header.e_phnum : 0,
				   loaded->bias);
	described.key_offset = loaded->module.key_offset;
	tk_runtime_append(described.file_name, sizeof described.file_name,
			  tk_base_name(binary->public.path));
	return described;
}

// Reads a loaded binary from its file if that is intact, since the process may have gone.
struct image_reader {
	struct tk_process_memory memory;
	const struct tk_elf_image *image;
	struct tk_elf_source source;
};

static bool read_image(struct tk_process_memory *memory, uint64_t address, void *out, size_t size)
{
	struct image_reader *reader = (struct image_reader *)memory;
	if (tk_elf_image_read(reader->image, &reader->source, address - reader->source.bias, out,
			      size))
		return true;
	memset(out, 0, size);
	return false;
}

unsigned tk_binaries_runtimes(const struct tk_loaded_binary *loaded, pid_t task)
{
	struct binary *binary = (struct binary *)loaded->binary;
	if (binary->was_searched)
		return binary->runtimes;
	struct image_reader reader = {{read_image}, &binary->image, choose_source(loaded, task)};
	struct tk_runtime_binary described = tk_binaries_describe(loaded);
	binary->runtimes =
		tk_runtimes_in_binary(&reader.memory, &described, binary->owner->skips_scripts);
	binary->was_searched = true;
	return binary->runtimes;
}

// Makes `binaries->text` hold the ELF addresses from `start` to `end`.
static bool load_text(struct tk_binaries *binaries, struct tk_loaded_binary *loaded, pid_t task,
		      uint64_t start, uint64_t end)
{
	struct binary *binary = (struct binary *)loaded->binary;
	if (binaries->text_binary == binary && start >= binaries->text_start &&
	    end - binaries->text_start <= binaries->text.count)
		return true;
	struct tk_elf_source source = choose_source(loaded, task);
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
	if (!binary->has_tables && binary->image.segments) {
		struct tk_elf_source source = choose_source(loaded, task);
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

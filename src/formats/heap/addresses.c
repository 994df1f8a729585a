// Names a heap dump's addresses from the binaries that were mapped.
//
// A dump has no build ids. A binary is trusted only if it has the inode that the dump gives, and
// has not been written since the dump was: a linker may well give its output the old file's inode.
#include "formats/heap/addresses.h"

#include <sys/stat.h>

#include "base/text.h"
#include "formats/importer.h"
#include "formats/input/scan.h"
#include "symbols/elf_file.h"
#include "symbols/frames.h"

struct tk_heap_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint32_t file;
};

struct tk_heap_file {
	tk_string_id path;
	uint64_t inode;
	tk_library_id library;    // None until an address needs the file.
	struct tk_binary *binary; // NULL if it cannot be trusted.
};

void tk_heap_addresses_release(struct tk_heap_addresses *addresses)
{
	for (size_t i = 0; i < addresses->files.count; i++)
		tk_binary_destroy(addresses->files.items[i].binary);
	tk_symbol_search_destroy(addresses->search);
	free(addresses->mappings.items);
	free(addresses->files.items);
	free(addresses->frames.items);
	tk_map_release(&addresses->file_by_path);
	tk_map_release(&addresses->symbol_by_address);
	tk_map_release(&addresses->frame_by_address);
}

static bool parse_hex(struct tk_slice text, uint64_t *out)
{
	char *end;
	*out = strtoull(text.start, &end, 16);
	return !tk_slice_is_empty(text) && end == text.end;
}

// "START-END PERMISSIONS OFFSET DEVICE INODE PATH". Google's tcmalloc has "START-END: PATH", for
// the mappings of code alone.
bool tk_heap_add_mapping(struct tk_heap_addresses *addresses, struct tk_slice line)
{
	struct tk_heap_mapping mapping = {0};
	struct tk_heap_file file = {.library = TK_NO_LIBRARY};
	struct tk_slice range = tk_slice_take_word(&line);
	bool is_code = tk_slice_ends_with(range, ":");
	if (is_code) {
		range.end--;
	} else {
		is_code = tk_slice_contains(tk_slice_take_word(&line), "x");
		struct tk_slice offset = tk_slice_take_word(&line);
		tk_slice_take_word(&line);
		if (!parse_hex(offset, &mapping.offset) ||
		    !tk_slice_to_number(tk_slice_take_word(&line), &file.inode))
			return false;
	}
	if (!parse_hex(tk_slice_take_until(&range, '-'), &mapping.start) ||
	    !parse_hex(range, &mapping.end))
		return false;
	line = tk_slice_trim(line);
	size_t count = addresses->mappings.count;
	if (!is_code || tk_slice_is_empty(line) ||
	    (count && mapping.start < addresses->mappings.items[count - 1].end))
		return true;

	file.path = tk_import_slice(addresses->profile, line);
	uint32_t *row = tk_map_slot(&addresses->file_by_path, file.path.i);
	if (*row == TK_NONE) {
		*row = (uint32_t)addresses->files.count;
		TK_PUSH(addresses->files, file);
	}
	mapping.file = *row;
	TK_PUSH(addresses->mappings, mapping);
	return true;
}

void tk_heap_add_symbol(struct tk_heap_addresses *addresses, uint64_t address,
			struct tk_slice names)
{
	*tk_map_slot(&addresses->symbol_by_address, address) =
		tk_import_slice(addresses->profile, names).i;
}

tk_string_id tk_heap_program(const struct tk_heap_addresses *addresses)
{
	return addresses->files.count ? addresses->files.items[0].path : (tk_string_id){0};
}

static bool is_after(struct timespec a, struct timespec b)
{
	return a.tv_sec > b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec > b.tv_nsec);
}

static void warn_of_file(struct tk_profile *profile, const char *path, const char *fault)
{
	enum {
		MOST_WARNINGS = 100
	};
	tk_profile_warn(profile, "%s %s, so its functions have no names",
			profile->warnings.count < MOST_WARNINGS ? path : "a further file", fault);
}

// Returns the binary's build id.
static tk_string_id open_binary(struct tk_heap_addresses *addresses, struct tk_heap_file *file)
{
	struct tk_profile *profile = addresses->profile;
	const char *path = tk_string(profile, file->path);
	TK_AUTO(elf_file) struct tk_elf_file *elf = *path == '/' ? tk_elf_file_open(path) : NULL;
	if (!elf) {
		warn_of_file(profile, path, "is not on this machine");
		return (tk_string_id){0};
	}
	if (elf->opened.st_ino != file->inode ||
	    (addresses->dumped.tv_sec && is_after(elf->opened.st_mtim, addresses->dumped))) {
		warn_of_file(profile, path, "is not the file that was running");
		return (tk_string_id){0};
	}
	if (!addresses->search)
		addresses->search = tk_symbol_search_create(NULL);
	file->binary = tk_binary_open(addresses->search, path, elf->build_id, elf->fd);
	return tk_intern(profile, elf->build_id);
}

static struct tk_heap_file *file_of(struct tk_heap_addresses *addresses,
				    const struct tk_heap_mapping *mapping)
{
	struct tk_profile *profile = addresses->profile;
	struct tk_heap_file *file = &addresses->files.items[mapping->file];
	if (file->library.i != TK_NONE)
		return file;
	struct tk_library library = {
		tk_intern(profile, tk_base_name(tk_string(profile, file->path))), file->path};
	if (!addresses->symbol_by_address.entries.count)
		library.build_id = open_binary(addresses, file);
	file->library = tk_libraries_intern(&profile->libraries, library);
	return file;
}

static int compare_to_mapping(const void *key, const void *item)
{
	const uint64_t *address = key;
	const struct tk_heap_mapping *mapping = item;
	return *address < mapping->start ? -1 : *address >= mapping->end;
}

static void name_frame(struct tk_profile *profile, struct tk_heap_frame *frame,
		       const struct tk_resolved *resolved)
{
	tk_name_frame(profile, frame->frame, resolved);
	frame->in_allocator_function =
		resolved->count && tk_heap_is_allocator_function(resolved->calls[0].function->name);
}

// jeprof puts "[inline]" or an address in angle brackets after a name, and calls an unknown
// function by its address. The dashes in "operator--" do not separate names.
static void name_from_symbol(struct tk_profile *profile, struct tk_heap_frame *frame,
			     const char *symbol)
{
	TK_AUTO(arena) struct tk_arena arena = {0};
	TK_ARRAY(struct tk_call) calls = {0};
	for (const char *at = symbol; *at && strncmp(at, "0x", 2) != 0;) {
		const char *end = strstr(at, "--");
		if (end && tk_slice_ends_with((struct tk_slice){at, end}, "operator"))
			end = strstr(end + 2, "--");
		struct tk_slice name = {at, end ? end : strchr(at, 0)}, before = name, suffix;
		at = end ? end + 2 : name.end;
		if (tk_slice_ends_with(name, "[inline]"))
			name.end -= strlen("[inline]");
		else if (tk_slice_split_last(&before, "<0000", &suffix))
			name = before;
		struct tk_source_function *function = tk_arena_alloc(&arena, sizeof *function);
		function->name = tk_arena_strndup(&arena, name.start, tk_slice_length(name));
		TK_PUSH(calls, {function});
	}
	if (calls.count)
		name_frame(profile, frame, &(struct tk_resolved){calls.items, calls.count});
	free(calls.items);
}

static struct tk_heap_frame make_frame(struct tk_heap_addresses *addresses, uint64_t return_address)
{
	struct tk_profile *profile = addresses->profile;
	uint64_t address = return_address - 1;
	struct tk_frame bare = tk_frame_at(TK_NO_LIBRARY, address);
	struct tk_heap_frame frame = {0};
	struct tk_binary *binary = NULL;
	const struct tk_heap_mapping *mapping =
		addresses->mappings.count
			? bsearch(&address, addresses->mappings.items, addresses->mappings.count,
				  sizeof *mapping, compare_to_mapping)
			: NULL;
	if (mapping) {
		const struct tk_heap_file *file = file_of(addresses, mapping);
		bare = tk_frame_at(file->library, address - mapping->start + mapping->offset);
		uint64_t in_binary =
			file->binary ? tk_binary_address_of_offset(file->binary, bare.address)
				     : UINT64_MAX;
		if (in_binary != UINT64_MAX) {
			binary = file->binary;
			bare.address = in_binary;
		}
		frame.in_allocator_library = tk_heap_is_allocator_library(
			tk_string(profile, tk_library(profile, file->library)->name));
	}
	frame.frame = tk_frames_intern(&profile->frames, bare);

	// jeprof looks up a stack's innermost address as it is, and the others less one.
	uint32_t symbol = tk_map_get(&addresses->symbol_by_address, address);
	if (symbol == TK_NONE)
		symbol = tk_map_get(&addresses->symbol_by_address, return_address);
	if (symbol != TK_NONE) {
		name_from_symbol(profile, &frame, tk_string(profile, (tk_string_id){symbol}));
	} else if (binary) {
		struct tk_resolved resolved = tk_binary_resolve(binary, bare.address);
		if (!tk_binary_changed(binary))
			name_frame(profile, &frame, &resolved);
	}
	return frame;
}

struct tk_heap_frame tk_heap_frame_at(struct tk_heap_addresses *addresses, uint64_t return_address)
{
	uint32_t *row = tk_map_slot(&addresses->frame_by_address, return_address);
	if (*row == TK_NONE) {
		*row = (uint32_t)addresses->frames.count;
		TK_PUSH(addresses->frames, make_frame(addresses, return_address));
	}
	return addresses->frames.items[*row];
}

// A program or library with all that is known of it.
#include "symbols/binary.h"

#include <fcntl.h>

#include "base/address_limit.h"
#include "symbols/debug_info.h"
#include "symbols/eh_ranges.h"
#include "symbols/go_table_internal.h"
#include "symbols/guard.h"
#include "symbols/stubs.h"
#include "symbols/unpack.h"

struct tk_binary {
	// At least one of the first two is there.
	struct tk_elf_file *code;
	struct tk_elf_file *debug;
	struct tk_elf_file *mini_debug;
	bool faulted;

	struct tk_symbol_table *symbols;
	struct tk_stubs *stubs;
	struct tk_debug_info *info; // May be NULL.
	struct tk_go_table *go;     // May be NULL.
	bool has_unwound;
	struct tk_ranges unwound;
	tk_call_list calls;
};

static struct tk_elf_file *if_of_build(struct tk_elf_file *file, const char *build_id)
{
	if (!file || !*build_id || !strcmp(file->build_id, build_id))
		return file;
	tk_elf_file_destroy(file);
	return NULL;
}

static void open_files(struct tk_binary *binary, struct tk_symbol_search *search, const char *path,
		       const char *build_id, int fd)
{
	if (fd >= 0)
		binary->code = if_of_build(tk_elf_file_adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0), path),
					   build_id);
	if (!binary->code && (fd < 0 || *build_id))
		binary->code = if_of_build(tk_elf_file_open(path), build_id);
	if (!binary->code)
		binary->code = tk_search_binary(search, build_id);
	if (tk_elf_has_dwarf(binary->code) || (binary->code && tk_address_space_is_scarce()))
		return;
	binary->debug = tk_search_debug_file(
		search, binary->code ? binary->code->build_id : build_id, binary->code);
	if (!binary->debug)
		binary->mini_debug = tk_unpack_mini_debug_info(binary->code);
}

static struct tk_elf_file *main_file(const struct tk_binary *binary)
{
	return binary->code ? binary->code : binary->debug;
}

static void read_files(struct tk_binary *binary, struct tk_symbol_search *search)
{
	const struct tk_elf_file *files[] = {binary->debug, binary->mini_debug, binary->code};
	binary->symbols = tk_symbol_table_create(files, TK_COUNT(files));
	binary->stubs = tk_stubs_create(binary->code, binary->symbols);
	binary->go = binary->code ? tk_go_table_read(binary->code->fd) : NULL;
	if (tk_address_space_is_scarce())
		tk_symbol_search_warn(search,
				      "`ulimit -v` leaves no room to read debug information; "
				      "'tokay symbolicate' can add it afterwards");
	else
		binary->info = tk_debug_info_create(
			search, binary->debug ? binary->debug : binary->code, binary->symbols);
}

struct tk_binary *tk_binary_open(struct tk_symbol_search *search, const char *path,
				 const char *build_id, int fd)
{
	TK_AUTO(binary) struct tk_binary *binary = TK_NEW(struct tk_binary, 1);
	TK_GUARD(&binary->faulted);
	open_files(binary, search, path, build_id, fd);
	if (!main_file(binary))
		return NULL;
	read_files(binary, search);
	return TK_TAKE(binary);
}

void tk_binary_destroy(struct tk_binary *binary)
{
	if (!binary)
		return;
	bool faulted;
	TK_GUARD(&faulted);
	free(binary->calls.items);
	tk_ranges_release(&binary->unwound);
	tk_debug_info_destroy(binary->info);
	tk_go_table_destroy(binary->go);
	tk_stubs_destroy(binary->stubs);
	tk_symbol_table_destroy(binary->symbols);
	tk_elf_file_destroy(binary->mini_debug);
	tk_elf_file_destroy(binary->debug);
	tk_elf_file_destroy(binary->code);
	free(binary);
}

static const struct tk_range *find_unwound(struct tk_binary *binary, uint64_t address)
{
	if (!binary->has_unwound && binary->code)
		tk_read_eh_ranges(binary->code, &binary->unwound);
	binary->has_unwound = true;
	return tk_ranges_find(&binary->unwound, address);
}

// Names code that DWARF does not, or else says where its function starts.
static const struct tk_source_function *find_symbol(struct tk_binary *binary, uint64_t address,
						    uint64_t *start)
{
	const struct tk_source_function *function = tk_stubs_find_plt(binary->stubs, address);
	function = function ? function : tk_symbol_table_find(binary->symbols, address);
	if (function)
		return function;
	const struct tk_range *unwound = find_unwound(binary, address);
	function = tk_symbol_table_find_label(binary->symbols, address, unwound);
	if (function || !unwound)
		return function;
	*start = unwound->start;
	return tk_stubs_find_vdso_entry(binary->stubs, unwound->start);
}

struct tk_resolved tk_binary_resolve(struct tk_binary *binary, uint64_t address)
{
	TK_GUARD(&binary->faulted);
	binary->calls.count = 0;
	// Go's own table comes first, so that a program has the same names stripped or not.
	if (binary->go)
		tk_go_table_resolve(binary->go, binary->code->fd, address, &binary->calls);
	if (binary->info && !binary->calls.count)
		tk_debug_info_find(binary->info, address, &binary->calls);
	if (!binary->calls.count)
		TK_PUSH(binary->calls, {0});

	struct tk_resolved resolved = {.calls = binary->calls.items, .start = address};
	struct tk_call *outer = &binary->calls.items[0];
	if (!outer->function)
		outer->function = find_symbol(binary, address, &resolved.start);
	resolved.count = outer->function ? binary->calls.count : 0;
	return resolved;
}

bool tk_binary_changed(const struct tk_binary *binary)
{
	return binary->faulted || tk_elf_file_changed(binary->code) ||
	       tk_elf_file_changed(binary->debug) ||
	       tk_elf_file_changed(tk_debug_info_shared_file(binary->info));
}

size_t tk_binary_unpacked_bytes(const struct tk_binary *binary)
{
	const struct tk_elf_file *files[] = {binary->code, binary->debug, binary->mini_debug,
					     tk_debug_info_shared_file(binary->info)};
	size_t bytes = 0;
	for (size_t i = 0; i < TK_COUNT(files); i++)
		bytes += files[i] ? files[i]->buffered_bytes : 0;
	return bytes;
}

uint64_t tk_binary_base_address(struct tk_binary *binary)
{
	TK_GUARD(&binary->faulted);
	GElf_Phdr first;
	return tk_elf_segment(main_file(binary), PT_LOAD, &first) ? first.p_vaddr : 0;
}

// A debug file keeps the segments' addresses but not their offsets, so it cannot say.
uint64_t tk_binary_address_of_offset(struct tk_binary *binary, uint64_t offset)
{
	TK_GUARD(&binary->faulted);
	GElf_Phdr segment;
	for (int i = 0;
	     tk_elf_has_code(binary->code) && gelf_getphdr(binary->code->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return segment.p_vaddr + (offset - segment.p_offset);
	return UINT64_MAX;
}

bool tk_binary_has_code(struct tk_binary *binary)
{
	TK_GUARD(&binary->faulted);
	return tk_elf_has_code(binary->code);
}

unsigned tk_binary_machine(struct tk_binary *binary)
{
	TK_GUARD(&binary->faulted);
	return tk_elf_machine(main_file(binary));
}

struct tokay_error *tk_binary_read_code(struct tk_binary *binary, uint64_t address,
					struct tk_buffer *code, uint64_t *start)
{
	TK_GUARD(&binary->faulted);
	const struct tk_range *range =
		tk_ranges_find(tk_symbol_table_ranges(binary->symbols), address);
	range = range ? range : find_unwound(binary, address);
	struct tk_go_function function;
	struct tk_range of_go;
	if (!range && binary->go && tk_go_table_find(binary->go, address, &function)) {
		of_go = (struct tk_range){.start = function.start, .end = function.end};
		range = &of_go;
	}
	if (!tk_elf_has_code(binary->code))
		return tk_error("its symbols were found, but not the binary itself");
	if (!range || range->end <= address)
		return tk_error("it does not say where the function starts and ends");
	struct tk_cursor in = tk_elf_bytes_at(binary->code, range->start);
	const uint8_t *bytes = tk_cursor_bytes(&in, range->end - range->start);
	if (!bytes)
		return tk_error("the function is not within the file");
	tk_buffer_put(code, bytes, range->end - range->start);
	*start = range->start;
	return NULL;
}

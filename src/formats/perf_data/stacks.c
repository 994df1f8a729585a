// Makes a profile's stack of a sample in perf.data.
#include "formats/perf_data/stacks.h"

#include "base/hash.h"
#include "base/prefix.h"
#include "base/text.h"
#include "formats/android/java.h"
#include "process/copied_stack.h"
#include "process/cpu.h"
#include "profile/naming.h"
#include "symbols/jit_names.h"
#include "wire/records.h"

enum {
	DEFAULT_MAX_CHAIN = 127, // kernel.perf_event_max_stack
	BRANCH_BYTES = sizeof(struct perf_branch_entry),
};

static struct tk_binary_file *open_file(struct tk_offline_process *offline,
					const struct tk_mapping *mapping, const char **build_id)
{
	struct tk_perfdata_stacks *stacks = (struct tk_perfdata_stacks *)offline;
	*build_id = tk_mapped_file_build_id(&stacks->files, mapping->tag);
	struct tk_binary_file *file = tk_mapped_file_open(&stacks->files, mapping->tag);
	stacks->lacks_binary |= !file;
	return file;
}

static tk_frame_id generated_frame(struct tk_perfdata_stacks *stacks, uint64_t address)
{
	return tk_perfdata_jit_frame(stacks->process->jit, stacks->metadata->profile, address,
				     stacks->time_ns);
}

static enum tk_runtime_code runtime_code(struct tk_offline_process *offline, uint64_t address)
{
	struct tk_perfdata_stacks *stacks = (struct tk_perfdata_stacks *)offline;
	return generated_frame(stacks, address).i != TK_NONE &&
			       tk_perfdata_jit_is_python(stacks->process->jit)
		       ? TK_CODE_TRAMPOLINE
		       : TK_CODE_OF_NO_RUNTIME;
}

void tk_perfdata_stacks_init(struct tk_perfdata_stacks *stacks,
			     struct tk_perfdata_metadata *metadata, const struct tk_input *in)
{
	*stacks = (struct tk_perfdata_stacks){
		.offline = {open_file, runtime_code},
		.metadata = metadata,
		.files = {metadata, in},
		.kernel = {metadata},
		.converter = {metadata->profile, tk_symbolizer_create(in->symbol_dirs),
			      tk_binaries_create(), .keeps_agent = true},
	};
}

void tk_perfdata_stacks_release(struct tk_perfdata_stacks *stacks)
{
	tk_mapped_files_release(&stacks->files);
	tk_perfdata_kernel_release(&stacks->kernel);
	tk_frame_converter_reset(&stacks->converter);
	tk_symbolizer_destroy(stacks->converter.symbolizer);
	tk_binaries_destroy(stacks->converter.binaries);
	tk_stack_builder_reset(&stacks->builder);
	tk_map_release(&stacks->saved_frames);
	tk_remote_stack_release(&stacks->walk);
	free(stacks->frames.items);
}

static tk_frame_id make_saved_frame(struct tk_perfdata_stacks *stacks, uint32_t row,
				    const struct tk_simpleperf_file *symbols, uint64_t address)
{
	struct tk_profile *profile = stacks->metadata->profile;
	const struct tk_mapped_file *file = &stacks->files.rows.items[row];
	const char *path = tk_string(profile, file->path);
	tk_string_id name = tk_simpleperf_name(symbols, address);
	if (name.i && (file->is_jit_symbols || symbols->type == TK_SIMPLEPERF_DEX ||
		       tk_android_holds_java(path)))
		return tk_android_java_frame(profile, name);
	struct tk_library library = {
		.name = tk_intern(profile, tk_base_name(path)),
		.path = file->path,
		.build_id = tk_intern(profile, tk_mapped_file_build_id(&stacks->files, row)),
	};
	struct tk_frame frame =
		tk_frame_at(tk_libraries_intern(&profile->libraries, library), address);
	frame.func =
		name.i ? tk_funcs_intern(&profile->funcs,
					 (struct tk_func){.name = name, .library = frame.library})
		       : tk_profile_unnamed_func(profile, frame.library, address);
	return tk_frames_intern(&profile->frames, frame);
}

// None unless simpleperf saved the symbols of the mapping's file.
static tk_frame_id saved_frame(struct tk_perfdata_stacks *stacks, const struct tk_mapping *mapping,
			       uint64_t address)
{
	const struct tk_mapped_file *file = &stacks->files.rows.items[mapping->tag];
	const struct tk_simpleperf_file *symbols =
		tk_simpleperf_file_at(&stacks->metadata->symbols, file->path);
	if (!symbols || !symbols->symbols.rows.count)
		return TK_NO_FRAME;
	if (!file->is_jit_symbols)
		address = tk_simpleperf_address(symbols, mapping, address);
	uint32_t *known =
		tk_map_slot(&stacks->saved_frames, tk_hash_add(tk_hash_u64(mapping->tag), address));
	if (*known == TK_NONE)
		*known = make_saved_frame(stacks, mapping->tag, symbols, address).i;
	return (tk_frame_id){*known};
}

// simpleperf saves a process's perf map among its symbols.
static tk_frame_id saved_map_frame(const struct tk_perfdata_stacks *stacks, uint64_t address)
{
	struct tk_profile *profile = stacks->metadata->profile;
	TK_AUTO(free) char *path = tk_format("perf-%d.map", stacks->process->pid);
	tk_string_id name = tk_simpleperf_name(
		tk_simpleperf_file_at(&stacks->metadata->symbols, tk_intern(profile, path)),
		address);
	return name.i ? tk_jit_name_frame(profile, tk_string(profile, name)) : TK_NO_FRAME;
}

static tk_frame_id frame_outside_binaries(struct tk_perfdata_stacks *stacks, uint64_t address)
{
	struct tk_profile *profile = stacks->metadata->profile;
	tk_frame_id frame = generated_frame(stacks, address);
	if (frame.i == TK_NONE && stacks->metadata->by_simpleperf)
		frame = saved_map_frame(stacks, address);
	return frame.i != TK_NONE
		       ? frame
		       : tk_frames_intern(&profile->frames, tk_frame_at(TK_NO_LIBRARY, address));
}

static tk_frame_id user_frame(struct tk_perfdata_stacks *stacks, uint64_t address)
{
	struct tk_address_space *space = stacks->process->space;
	const struct tk_mapping *mapping = tk_address_space_mapping(space, address);
	tk_frame_id frame = mapping && stacks->metadata->by_simpleperf
				    ? saved_frame(stacks, mapping, address)
				    : TK_NO_FRAME;
	if (frame.i != TK_NONE)
		return frame;
	const struct tk_unwind_module *module =
		mapping ? tk_address_space_find(space, address) : NULL;
	return module ? tk_convert_frame(&stacks->converter, address + module->key_offset)
		      : frame_outside_binaries(stacks, address);
}

static void add_frame(struct tk_perfdata_stacks *stacks, uint64_t address, bool in_kernel)
{
	TK_PUSH(stacks->frames, in_kernel ? tk_perfdata_kernel_frame(&stacks->kernel, address)
					  : user_frame(stacks, address));
}

// Adds a chain's frames, and returns how many it has. `leaf` is the sample's address if that is in
// the chain's part of memory, and otherwise 0. It is the more precise of the two.
static size_t add_chain(struct tk_perfdata_stacks *stacks, struct tk_cursor chain, uint64_t leaf,
			bool in_kernel)
{
	// simpleperf has moved return addresses into their calls, and may leave out the leaf.
	bool by_simpleperf = stacks->metadata->by_simpleperf;
	if (leaf)
		add_frame(stacks, leaf, in_kernel);
	size_t count = 0;
	while (tk_cursor_left(&chain) >= 8) {
		uint64_t address = tk_cursor_u64(&chain);
		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		bool first = !count++;
		if (address && !(first && leaf && (address == leaf || !by_simpleperf)))
			add_frame(stacks, address - (!first && !by_simpleperf), in_kernel);
	}
	return count;
}

// Each record is of a call that has not returned. Returns whether the CPU had room for all.
static bool add_calls(struct tk_perfdata_stacks *stacks, struct tk_cursor branches, uint64_t leaf)
{
	size_t count = tk_cursor_left(&branches) / BRANCH_BYTES,
	       depth = stacks->metadata->lbr_depth;
	for (size_t i = 0; i < count; i++) {
		struct tk_cursor branch = tk_cursor_take(&branches, BRANCH_BYTES);
		uint64_t from = tk_cursor_u64(&branch), to = tk_cursor_u64(&branch);
		if (!i)
			add_frame(stacks, leaf ? leaf : to, false);
		add_frame(stacks, from, false);
	}
	return depth ? count < depth : count != 16 && count != 32;
}

// Past a binary that is not here, any caller would be a guess. Returns whether the stack is whole.
static bool add_unwound(struct tk_perfdata_stacks *stacks, const struct tk_perf_sample *sample)
{
	const struct tk_profile *profile = stacks->metadata->profile;
	tk_copied_stack_walk(sample, stacks->process->space, 0, NULL, &stacks->walk);
	for (size_t i = 0; i < stacks->walk.frames.count; i++) {
		uint64_t frame_key = stacks->walk.frames.items[i].frame_key;
		tk_frame_id frame = frame_key & TK_FRAME_KEY_IN_MODULE
					    ? tk_convert_frame(&stacks->converter, frame_key)
					    : frame_outside_binaries(stacks, frame_key);
		TK_PUSH(stacks->frames, frame);
		tk_library_id library =
			stacks->lacks_binary ? tk_frame(profile, frame)->library : TK_NO_LIBRARY;
		if (library.i != TK_NONE && tk_library(profile, library)->file_offsets)
			return false;
	}
	return stacks->walk.whole;
}

// The program counter among the user's registers, which each architecture numbers its own way.
static uint64_t user_pc(const char *arch, const struct tk_perf_sample *sample)
{
	static const struct {
		const char *prefix;
		unsigned number;
	} known[] = {{"x86", 8},  {"i386", 8}, {"i686", 8},  {"aarch64", 32},  {"arm64", 32},
		     {"arm", 15}, {"ppc", 32}, {"riscv", 0}, {"loongarch", 0}, {"mips", 0}};
	for (size_t i = 0; i < TK_COUNT(known); i++) {
		uint64_t bit = UINT64_C(1) << known[i].number;
		if (!tk_starts_with(arch, known[i].prefix) || !(sample->regs_mask & bit))
			continue;
		struct tk_cursor regs = sample->regs;
		tk_cursor_bytes(&regs,
				8 * (uint64_t)__builtin_popcountll(sample->regs_mask & (bit - 1)));
		return tk_cursor_u64(&regs);
	}
	return 0;
}

// Returns whether the stack is whole.
static bool add_copied_stack(struct tk_perfdata_stacks *stacks, const struct tk_perf_sample *sample,
			     uint64_t leaf)
{
	const struct tk_perfdata_metadata *metadata = stacks->metadata;
	// A file that is cut short does not tell its architecture, but its registers do.
	const char *arch = metadata->arch.i ? tk_string(metadata->profile, metadata->arch)
			   : (sample->regs_mask ^ tk_perf_regs_mask()) >> 16 ? ""
									     : tk_cpu_name;
	bool is_own = !strcmp(arch, tk_cpu_name) && sample->abi == PERF_SAMPLE_REGS_ABI_64;
	uint64_t pc = user_pc(arch, sample);
	if (is_own && pc < TK_FRAME_KEY_IN_MODULE >> 2)
		return add_unwound(stacks, sample);
	stacks->lacks_unwinder |= !is_own;
	add_chain(stacks, sample->user_chain, leaf ? leaf : pc, false);
	return false;
}

// Returns whether the stack is whole.
static bool add_frames(struct tk_perfdata_stacks *stacks, const struct tk_perf_record *record,
		       const struct tk_perf_sample *sample)
{
	const struct perf_event_attr *attr =
		&((const struct tk_perfdata_event *)record->layout)->attr;
	unsigned mode = tk_perf_record_cpu_mode(record);
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	if (mode >= PERF_RECORD_MISC_HYPERVISOR) {
		const char *name =
			mode == PERF_RECORD_MISC_HYPERVISOR ? "(hypervisor)" : "(virtual machine)";
		TK_PUSH(stacks->frames,
			tk_profile_synthetic_frame(stacks->metadata->profile, name));
		return true;
	}
	size_t count = add_chain(stacks, sample->kernel_chain, in_kernel ? sample->ip : 0, true);
	uint64_t leaf = in_kernel ? 0 : sample->ip;
	if (sample->abi && attr->sample_type & PERF_SAMPLE_STACK_USER &&
	    (tk_cursor_left(&sample->stack) || !tk_cursor_left(&sample->user_chain)))
		return add_copied_stack(stacks, sample, leaf);
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK &&
	    tk_cursor_left(&sample->branches))
		return add_calls(stacks, sample->branches, leaf);
	count += add_chain(stacks, sample->user_chain, leaf, false);
	// simpleperf may have unwound the chain itself, to any depth.
	size_t most = attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_MAX_CHAIN;
	return !sample->cookie && (count != most || attr->exclude_callchain_user);
}

static tk_stack_id intern(struct tk_perfdata_stacks *stacks, bool whole)
{
	tk_stack_builder_begin(&stacks->builder, stacks->metadata->profile, !whole);
	while (stacks->frames.count)
		tk_stack_builder_push(&stacks->builder,
				      stacks->frames.items[--stacks->frames.count]);
	return tk_stack_builder_top(&stacks->builder);
}

tk_stack_id tk_perfdata_stack(struct tk_perfdata_stacks *stacks,
			      struct tk_perfdata_process *process,
			      const struct tk_perf_record *record,
			      const struct tk_perf_sample *sample)
{
	stacks->process = process;
	stacks->time_ns = (int64_t)record->time_ns;
	bool whole = add_frames(stacks, record, sample);
	return intern(stacks, whole && stacks->frames.count);
}

tk_stack_id tk_perfdata_complete_stack(struct tk_perfdata_stacks *stacks,
				       struct tk_perfdata_process *process,
				       const struct tk_perf_record *record,
				       const struct tk_perf_sample *deferred, tk_stack_id partial)
{
	const struct tk_stack_table *table = &stacks->metadata->profile->stacks;
	stacks->process = process;
	stacks->time_ns = (int64_t)record->time_ns;
	// Its root is "(truncated)".
	for (; table->parent[partial.i].i != TK_NONE; partial = table->parent[partial.i])
		TK_PUSH(stacks->frames, table->frame[partial.i]);
	bool whole = add_chain(stacks, deferred->user_chain, 0, false) < DEFAULT_MAX_CHAIN;
	return intern(stacks, whole && stacks->frames.count);
}

void tk_perfdata_stacks_finish(struct tk_perfdata_stacks *stacks)
{
	struct tk_profile *profile = stacks->metadata->profile;
	tk_symbolizer_collect(stacks->converter.symbolizer, profile, true);
	tk_mapped_files_warn(&stacks->files);
	if (stacks->kernel.lacks_names && !stacks->metadata->symbols.files.count)
		tk_profile_warn(profile, "the kernel's functions have no names: %s",
				tk_perfdata_is_from_here(stacks->metadata)
					? "their addresses are hidden; see kernel.kptr_restrict"
					: "neither /proc/kallsyms nor perf's cache in ~/.debug has "
					  "the recorded kernel's symbols");
	if (stacks->lacks_unwinder)
		tk_profile_warn(profile,
				"copied stacks have no callers: this tokay unwinds only those "
				"of 64-bit programs on %s",
				tk_cpu_name);
}

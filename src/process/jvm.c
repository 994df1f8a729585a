// Gives the walker of Java frames another process's memory, tables and threads.
#include "process/jvm.h"

#include <gelf.h>

#include "base/text.h"
#include "base/units.h"
#include "process/clock.h"
#include "process/memory.h"

// A class that is unloaded this soon after a walk met it, and replaced at the very same address,
// lends its name to the new one.
#define TRUST_NS (20 * TK_MS)
#define FIRST_RETRY_NS (10 * TK_MS)

enum {
	LINE_BYTES = 512,
	LINES = 128,
	MAX_THREADS = 1 << 20,
	// A new thread joins the end of the JVM's list, often at the address of one that has ended.
	NEWEST_THREADS = 8,
};

struct line {
	uint64_t address;
	uint64_t walk; // The one that read it.
	uint8_t bytes[LINE_BYTES];
};

struct java_thread {
	uint64_t address;
	uint64_t stack_end;
	uint64_t stack_size; // 0 until it has been read, and until the thread has started.
};

struct tk_remote_jvm {
	struct tk_hotspot vm;
	struct tk_binaries *binaries;
	pid_t task;
	uint64_t walk;
	struct line lines[LINES];

	bool supported;
	int64_t retry_ns; // The tables are filled in some time after the library is mapped.
	int64_t retry_step_ns;

	struct java_thread *threads; // As last listed.
	size_t thread_count;
	uint64_t list_stamp;
};

bool tk_is_libjvm(const char *path)
{
	return path && !strcmp(tk_base_name(path), "libjvm.so");
}

static void read_memory(struct tk_hotspot *vm, uint64_t address, void *out, size_t size)
{
	struct tk_remote_jvm *jvm = (struct tk_remote_jvm *)vm;
	for (uint8_t *to = out; size;) {
		uint64_t offset = address % LINE_BYTES, start = address - offset;
		struct line *line = &jvm->lines[start / LINE_BYTES % LINES];
		if (line->address != start || line->walk != jvm->walk) {
			line->address = start;
			line->walk = jvm->walk;
			if (tk_remote_read(jvm->task, start, line->bytes, LINE_BYTES) != LINE_BYTES)
				memset(line->bytes, 0, LINE_BYTES);
		}
		size_t part = TK_MIN(size, LINE_BYTES - offset);
		to = mempcpy(to, line->bytes + offset, part);
		address += part;
		size -= part;
	}
}

struct tk_remote_jvm *tk_remote_jvm_create(struct tk_binaries *binaries)
{
	struct tk_remote_jvm *jvm = TK_NEW(struct tk_remote_jvm, 1);
	jvm->vm.read = read_memory;
	jvm->vm.library_end = UINT64_MAX; // No read can do harm.
	jvm->binaries = binaries;
	jvm->retry_step_ns = FIRST_RETRY_NS;
	return jvm;
}

void tk_remote_jvm_destroy(struct tk_remote_jvm *jvm)
{
	if (jvm)
		free(jvm->threads);
	free(jvm);
}

struct exports {
	Elf *elf;
	uint64_t bias;
};

static uint64_t look_up(void *context, const char *name)
{
	const struct exports *exports = context;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(exports->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
			continue;
		GElf_Sym symbol;
		Elf_Data *data = elf_getdata(section, NULL);
		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			const char *found =
				elf_strptr(exports->elf, header.sh_link, symbol.st_name);
			if (found && symbol.st_shndx != SHN_UNDEF && !strcmp(found, name))
				return exports->bias + symbol.st_value;
		}
	}
	return 0;
}

static bool read_layout(struct tk_remote_jvm *jvm, const struct tk_loaded_binary *library,
			int64_t now_ns)
{
	if (now_ns < jvm->retry_ns)
		return false;
	jvm->retry_ns = now_ns + jvm->retry_step_ns;
	jvm->retry_step_ns *= 2;
	elf_version(EV_CURRENT);
	struct exports exports = {elf_begin(tk_binaries_descriptor(library), ELF_C_READ, NULL),
				  library->bias};
	jvm->supported = exports.elf &&
			 tk_hotspot_read_layout(&jvm->vm, look_up, &exports) == TK_JVM_SUPPORTED;
	elf_end(exports.elf);
	jvm->vm.names = jvm->supported ? tk_binaries_java_names(jvm->binaries) : NULL;
	return jvm->supported;
}

static void read_stack_bounds(struct tk_hotspot *vm, struct java_thread *thread)
{
	thread->stack_end = tk_vm_word(vm, thread->address + vm->layout.thread_stack_base);
	thread->stack_size = tk_vm_word(vm, thread->address + vm->layout.thread_stack_size);
}

// The JVM keeps the order of its list, and adds to the end.
static void list_threads(struct tk_remote_jvm *jvm)
{
	struct tk_hotspot *vm = &jvm->vm;
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t list = tk_vm_word(vm, layout->threads_at);
	size_t count =
		TK_MIN((uint32_t)tk_vm_int(vm, list + layout->list_length), (uint32_t)MAX_THREADS);
	uint64_t items = tk_vm_word(vm, list + layout->list_threads);
	uint64_t newest = tk_vm_word(vm, items + 8 * (count - 1));
	uint64_t system = tk_vm_word(vm, newest + layout->thread_system);
	uint64_t stamp = (uint64_t)tk_vm_int(vm, system + layout->system_thread_id) << 32 | count;
	if (stamp == jvm->list_stamp)
		return;
	jvm->list_stamp = stamp;

	struct java_thread *threads = TK_NEW(struct java_thread, count);
	size_t old = 0;
	for (size_t i = 0; i < count; i++) {
		threads[i].address = tk_vm_word(vm, items + 8 * i);
		while (old < jvm->thread_count && jvm->threads[old].address != threads[i].address)
			old++;
		if (old < jvm->thread_count && count - i > NEWEST_THREADS)
			threads[i] = jvm->threads[old];
	}
	free(jvm->threads);
	jvm->threads = threads;
	jvm->thread_count = count;
}

// By its stack, since the JVM may know it by another namespace's id.
static uint64_t find_thread(struct tk_remote_jvm *jvm, uint64_t sp)
{
	list_threads(jvm);
	for (size_t i = jvm->thread_count; i--;) {
		struct java_thread *thread = &jvm->threads[i];
		if (!thread->stack_size || thread->stack_end - sp <= thread->stack_size)
			read_stack_bounds(&jvm->vm, thread);
		if (thread->stack_end - sp <= thread->stack_size)
			return thread->address;
	}
	return 0;
}

struct tk_hotspot *tk_remote_jvm_open(struct tk_remote_jvm *jvm,
				      const struct tk_loaded_binary *library, pid_t tid)
{
	int64_t now_ns = tk_read_clock_ns(CLOCK_MONOTONIC);
	jvm->task = tid;
	jvm->walk++;
	jvm->vm.epoch = 1 + (uint64_t)(now_ns / TRUST_NS);
	bool ready = (jvm->supported || read_layout(jvm, library, now_ns)) &&
		     tk_vm_has_started(&jvm->vm);
	return ready ? &jvm->vm : NULL;
}

bool tk_remote_jvm_begin(struct tk_remote_jvm *jvm, const struct tk_loaded_binary *library,
			 pid_t tid, bool still_there, const struct tk_regs *regs,
			 struct tk_java_walk *java)
{
	struct tk_hotspot *vm = tk_remote_jvm_open(jvm, library, tid);
	if (vm)
		tk_java_walk_start(
			java, vm, still_there ? find_thread(jvm, regs->value[TK_REG_SP]) : 0, regs);
	return vm;
}

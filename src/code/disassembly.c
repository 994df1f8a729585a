// Turns a function's machine code into text.
//
// Capstone has megabytes of tables to relocate at start-up, whether it is linked statically or not,
// so it is loaded with dlopen() when it is first needed.
#include "code/disassembly.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>

#include "formats/demangle.h"
#include "unwind/x86_64_decode.h"

#define FUNCTIONS(F) F(open) F(close) F(malloc) F(free) F(disasm_iter)

static struct {
#define DECLARE(name) __typeof__(cs_##name) *(name);
	FUNCTIONS(DECLARE)
	bool loaded;
} capstone;

struct job {
	struct tk_binary *binary;
	struct tk_arena *arena;
	uint64_t start;
	uint64_t end;
	TK_ARRAY(struct tk_instruction) instructions;
	// For each instruction, the other function that it calls or jumps to, or "".
	TK_ARRAY(char *) targets;
};

static void load_capstone(void)
{
	TK_AUTO(free) char *name = tk_format("libcapstone.so.%d", CS_API_MAJOR);
	void *handle = dlopen(name, RTLD_LAZY);
	capstone.loaded = handle;
#define LOAD(name) \
	capstone.loaded = capstone.loaded && (capstone.name = dlsym(handle, "cs_" #name));
	FUNCTIONS(LOAD)
}

static struct tokay_error *open_capstone(unsigned machine, csh *out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_capstone);
	if (!capstone.loaded)
		return tk_error("libcapstone.so.%d is not installed", CS_API_MAJOR);
	cs_err failure = CS_ERR_ARCH;
	if (machine == EM_X86_64 || machine == EM_386)
		failure = capstone.open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64,
					out);
	else if (machine == EM_AARCH64)
		failure = capstone.open(CS_ARCH_ARM64, CS_MODE_ARM, out);
	return failure ? tk_error("it is not for an x86 or a 64-bit Arm processor") : NULL;
}

static const char *keep(struct job *job, const char *text)
{
	return text ? tk_arena_strndup(job->arena, text, strlen(text)) : NULL;
}

static char *function_at(struct job *job, uint64_t address)
{
	struct tk_resolved resolved = tk_binary_resolve(job->binary, address);
	return tk_strdup(resolved.count ? resolved.calls[0].function->name : "");
}

// A direct call or jump has its target as its only operand.
static char *target_of(struct job *job, const cs_insn *decoded)
{
	const char *mnemonic = decoded->mnemonic, *operand = decoded->op_str;
	operand += *operand == '#';
	if (!strchr("jb", *mnemonic) && strncmp(mnemonic, "call", strlen("call")) != 0)
		return tk_strdup("");
	char *end;
	uint64_t target = strtoull(operand, &end, 16);
	bool leaves =
		!strncmp(operand, "0x", 2) && !*end && (target < job->start || target >= job->end);
	return leaves ? function_at(job, target) : tk_strdup("");
}

static void add_instruction(struct job *job, uint64_t address, size_t size, const char *text,
			    char *target)
{
	struct tk_instruction instruction = {
		.address = address, .size = (uint32_t)size, .text = keep(job, text)};
	struct tk_resolved resolved = tk_binary_resolve(job->binary, address);
	if (resolved.count) {
		instruction.file = keep(job, resolved.calls[resolved.count - 1].file);
		instruction.line = resolved.calls[resolved.count - 1].line;
	}
	TK_PUSH(job->instructions, instruction);
	TK_PUSH(job->targets, target);
}

// The size of an instruction that Capstone does not know. It lacks many of AVX-512's, which libc's
// string functions use, and to step over one byte of those would garble what follows.
static size_t unknown_size(unsigned machine, uint64_t address, const uint8_t *bytes, size_t left)
{
	if (machine == EM_AARCH64)
		return TK_MIN(left, (size_t)4);
	if (machine != EM_X86_64)
		return 1;
	struct tk_x86_instruction decoded =
		tk_x86_decode(&(struct tk_window){address, address + left, bytes}, address);
	return decoded.effect == TK_X86_STOP ? 1 : decoded.length;
}

static size_t add_unknown(struct job *job, uint64_t address, const uint8_t *bytes, size_t left)
{
	size_t size = unknown_size(tk_binary_machine(job->binary), address, bytes, left);
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_buffer_text(&text, ".byte  ");
	for (size_t i = 0; i < size; i++)
		tk_buffer_printf(&text, "%s0x%02x", i ? ", " : " ", bytes[i]);
	add_instruction(job, address, size, tk_buffer_string(&text), tk_strdup(""));
	return size;
}

static void decode(struct job *job, csh handle, const uint8_t *bytes)
{
	cs_insn *decoded = capstone.malloc(handle);
	if (!decoded)
		tk_out_of_memory();
	for (uint64_t address = job->start; address < job->end;) {
		const uint8_t *here = bytes + (address - job->start), *cursor = here;
		size_t left = job->end - address;
		uint64_t next = address;
		if (!capstone.disasm_iter(handle, &cursor, &left, &next, decoded)) {
			address += add_unknown(job, address, here, job->end - address);
			continue;
		}
		TK_AUTO(free)
		char *text = *decoded->op_str
				     ? tk_format("%-7s %s", decoded->mnemonic, decoded->op_str)
				     : tk_strdup(decoded->mnemonic);
		add_instruction(job, address, decoded->size, text, target_of(job, decoded));
		address = next;
	}
	capstone.free(decoded, 1);
}

static struct tk_machine_code finish(struct job *job, uint64_t bias)
{
	size_t count = job->instructions.count;
	TK_PUSH(job->targets, function_at(job, job->start));
	char **names = job->targets.items;
	tk_demangle_names(names, job->targets.count);

	struct tk_instruction *kept = tk_arena_alloc(job->arena, count * sizeof *kept);
	for (size_t i = 0; i < count; i++) {
		kept[i] = job->instructions.items[i];
		kept[i].address -= bias;
		if (!*names[i])
			continue;
		TK_AUTO(free) char *text = tk_format("%s <%s>", kept[i].text, names[i]);
		kept[i].text = keep(job, text);
	}
	struct tk_machine_code code = {*names[count] ? keep(job, names[count]) : NULL, kept, count};
	for (size_t i = 0; i <= count; i++)
		free(names[i]);
	TK_CLEAR(job->targets);
	TK_CLEAR(job->instructions);
	return code;
}

struct tokay_error *tk_disassemble(struct tk_binary *binary, uint64_t address, uint64_t bias,
				   struct tk_arena *arena, struct tk_machine_code *out)
{
	struct job job = {.binary = binary, .arena = arena};
	TK_AUTO(buffer) struct tk_buffer code = {0};
	TK_TRY(tk_binary_read_code(binary, address, &code, &job.start));
	job.end = job.start + code.size;

	csh handle = 0;
	TK_TRY(open_capstone(tk_binary_machine(binary), &handle));
	decode(&job, handle, (const uint8_t *)code.data);
	capstone.close(&handle);
	struct tk_machine_code done = finish(&job, bias);
	if (tk_binary_changed(binary))
		return tk_error("it changed while it was read");
	*out = done;
	return NULL;
}

// Finds system call instructions on x86-64, and chooses the instructions to move around each.
//
// The two bytes of `syscall` also occur inside other instructions, and in tables of data. Only a
// function that .eh_frame describes, and that decodes cleanly from end to end, is ever patched.
#include "agent/patch/site.h"

#if defined(__x86_64__)

#include <emmintrin.h>
#include <errno.h>
#include <string.h>

#include "agent/patch/numbers.h"
#include "unwind/fde.h"
#include "unwind/x86_64_decode.h"

enum {
	SYSCALL = 0x050f,  // Its bytes, as a little-endian number.
	INT_0X80 = 0x80cd, // The way into the 32-bit system calls.
	CALL_BYTES = 2,
	JUMP_BYTES = 5,
	LONGEST_INSTRUCTION = 15,
	// How many bytes a site may have before its system call instruction, and after.
	BEFORE = 44,
	AFTER = TK_SITE_BYTES - BEFORE - CALL_BYTES,
	// Where there is no FDE, this much before a call must look like code.
	SWEEP_BYTES = 256,
	SYNCHRONISED_AFTER_BYTES = 32,
	RAX = TK_X86_RAX,
	REGISTERS = 16,
	UNKNOWN = -1,
	FIRST_ARGUMENT = -2,
};

struct step {
	struct tk_x86_instruction instruction;
	struct tk_x86_fields fields;
};

static struct step decode(const struct tk_window *text, uint64_t address)
{
	struct step step;
	step.instruction = tk_x86_decode_fields(text, address, &step.fields);
	return step;
}

static const uint8_t *bytes_at(const struct tk_window *text, uint64_t address)
{
	return text->bytes + (address - text->start);
}

static unsigned pair_at(const struct tk_window *text, uint64_t address)
{
	return bytes_at(text, address)[0] | (unsigned)bytes_at(text, address)[1] << 8;
}

// The next address that has the bytes of either instruction, or the text's end.
static uint64_t next_candidate(const struct tk_window *text, uint64_t at)
{
	for (; at + sizeof(__m128i) < text->end; at += sizeof(__m128i)) {
		__m128i first = _mm_loadu_si128((const void *)bytes_at(text, at));
		__m128i second = _mm_loadu_si128((const void *)bytes_at(text, at + 1));
#define MATCHES(pair)                                                \
	(_mm_cmpeq_epi8(first, _mm_set1_epi8((char)((pair)&0xff))) & \
	 _mm_cmpeq_epi8(second, _mm_set1_epi8((char)((pair) >> 8))))
		int matches = _mm_movemask_epi8(MATCHES(SYSCALL) | MATCHES(INT_0X80));
		if (matches)
			return at + (unsigned)__builtin_ctz((unsigned)matches);
	}
	for (; at + CALL_BYTES <= text->end; at++)
		if (pair_at(text, at) == SYSCALL || pair_at(text, at) == INT_0X80)
			return at;
	return text->end;
}

// Of any 15 bytes of code, one starts an instruction. If decoding from none of them leads to
// `address`, it lies inside another instruction. This spares decoding nearly every function.
static bool may_start_instruction(const struct tk_window *text, uint64_t address)
{
	const unsigned reach = 63;
	if (address - text->start < reach)
		return true;
	uint64_t starts = (UINT64_C(1) << LONGEST_INSTRUCTION) - 1;
	for (unsigned at = 0; at < reach; at++) {
		if (!(starts >> at & 1))
			continue;
		struct step step = decode(text, address - reach + at);
		// Padding or data ends here, and code may begin anywhere after it.
		unsigned next = step.fields.valid ? at + step.instruction.length : at + 1;
		starts |= next <= reach ? UINT64_C(1) << next : 0;
	}
	return starts >> reach;
}

// What the general registers hold, going through code in order of address. A value is `sure` if no
// jump or unknown instruction has come since it was set.
struct registers {
	int64_t value[REGISTERS];
	uint32_t sure;
};

static struct registers unknown_registers(void)
{
	struct registers registers = {0};
	for (unsigned i = 0; i < REGISTERS; i++)
		registers.value[i] = UNKNOWN;
	return registers;
}

static void assign(struct registers *registers, unsigned to, int64_t value, bool sure)
{
	if (to >= REGISTERS)
		return;
	registers->value[to] = value;
	registers->sure = (registers->sure & ~(1U << to)) | (unsigned)sure << to;
}

static void copy(struct registers *registers, unsigned to, unsigned from)
{
	bool is_register = from < REGISTERS;
	assign(registers, to, is_register ? registers->value[from] : UNKNOWN,
	       is_register && registers->sure >> from & 1);
}

static void follow(struct registers *registers, const struct tk_x86_fields *f)
{
	enum {
		CMP = 7,
		REX_B = 1,
		REX_W = 8
	};
	unsigned in_opcode = (f->opcode & 7) | (f->rex & REX_B ? 8 : 0);
	int64_t constant = f->immediate >= 0 ? f->immediate : UNKNOWN;
	unsigned opcode = f->map << 8 | f->opcode;
	bool moves_vector = opcode == 0x16f || opcode == 0x17f;
	switch (f->vex || (f->short_operand && !moves_vector && opcode != 0x90) ? 0x100 : opcode) {
	case 0xb8 ... 0xbf: // mov
		assign(registers, in_opcode, f->rex & REX_W ? UNKNOWN : constant, true);
		break;
	case 0xc7:
		assign(registers, f->rm, constant, true);
		break;
	case 0x89:
		copy(registers, f->rm, f->reg);
		break;
	case 0x8b:
	case 0x63:
		copy(registers, f->reg, f->rm);
		break;
	case 0x31: // xor
	case 0x33:
		assign(registers, f->opcode & 2 ? f->reg : f->rm, f->reg == f->rm ? 0 : UNKNOWN,
		       true);
		break;
	case 0x8d:            // lea
	case 0x140 ... 0x14f: // cmov
	case 0x1b6:           // movzx
	case 0x1b7:
		assign(registers, f->reg, UNKNOWN, false);
		break;
	case 0x58 ... 0x5f: // pop
		assign(registers, in_opcode, UNKNOWN, false);
		break;
	case 0x81:
	case 0x83:
		assign(registers, (f->reg & 7) == CMP ? REGISTERS : f->rm, UNKNOWN, false);
		break;
	case 0x38 ... 0x3d: // These write no general register: comparisons, pushes, jumps, no-ops
	case 0x84 ... 0x85: // and vector moves.
	case 0x50 ... 0x57:
	case 0x70 ... 0x7f:
	case 0xe9:
	case 0xeb:
	case 0x180 ... 0x18f:
	case 0x11e ... 0x11f:
	case 0x110 ... 0x111:
	case 0x128 ... 0x129:
	case 0x16f:
	case 0x17f:
		break;
	case 0x90:
		registers->sure *= !(f->rex & REX_B); // With that prefix it is xchg.
		break;
	case 0xe8: // call, syscall
	case 0x105:
		assign(registers, RAX, UNKNOWN, false);
		registers->sure = 0;
		break;
	default:
		registers->sure = 0;
	}
}

// What is known of the function around one system call instruction. Masks have a bit for each byte
// from BEFORE bytes before that instruction.
struct surroundings {
	uint64_t call;
	uint64_t starts;  // Of instructions.
	uint64_t fixed;   // Starts of those that would not work in a trampoline.
	uint64_t targets; // Of direct jumps.
	bool has_indirect_jump;
	int64_t number; // The call's, if it is a constant.
	bool number_is_sure;
};

static uint64_t bit_of(const struct surroundings *around, uint64_t address)
{
	uint64_t place = address - (around->call - BEFORE);
	return place < 64 ? UINT64_C(1) << place : 0;
}

static bool jumps_directly(struct tk_x86_instruction instruction)
{
	return instruction.effect == TK_X86_JUMP || instruction.effect == TK_X86_BRANCH;
}

// Notes the jumps of one FDE's code. False unless all of it is code. Compilers move a function's
// rare paths to another FDE, from where they jump back, so `elsewhere` is searched too.
static bool note_jumps(const struct tk_unwind_module *module, uint64_t start, uint64_t end,
		       bool elsewhere, struct surroundings *around)
{
	struct tk_fde other = {0};
	uint64_t at = start;
	while (at < end) {
		struct step step = decode(&module->text, at);
		if (!step.fields.valid)
			return false;
		if (!elsewhere) {
			around->starts |= bit_of(around, at);
			bool fixed = step.instruction.effect >= TK_X86_CALL ||
				     (step.fields.map << 8 | step.fields.opcode) == 0x105;
			around->fixed |= fixed ? bit_of(around, at) : 0;
			around->has_indirect_jump |= step.instruction.effect == TK_X86_JUMP_OTHER;
		}
		at += step.instruction.length;
		uint64_t target = at + (uint64_t)step.instruction.amount;
		if (!jumps_directly(step.instruction))
			continue;
		around->targets |= bit_of(around, target);
		if (!elsewhere && (target < start || target >= end) &&
		    (target < other.start || target >= other.end) &&
		    tk_fde_find(module, target, &other))
			note_jumps(module, other.start, other.end, true, around);
	}
	around->starts |= elsewhere ? 0 : bit_of(around, at);
	around->fixed |= elsewhere ? 0 : bit_of(around, at);
	return at == end;
}

static void find_number(const struct tk_window *text, uint64_t start, struct surroundings *around)
{
	struct registers registers = unknown_registers();
	registers.value[TK_X86_RDI] = FIRST_ARGUMENT;
	for (uint64_t at = start;;) {
		if (!bit_of(around, at) || around->targets & bit_of(around, at))
			registers.sure = 0;
		if (at >= around->call)
			break;
		struct step step = decode(text, at);
		follow(&registers, &step.fields);
		at += step.instruction.length;
	}
	around->number = registers.value[RAX];
	around->number_is_sure = registers.sure >> RAX & 1;
}

// The place of the next instruction after the one at `place`, or 64.
static unsigned next_place(const struct surroundings *around, unsigned place)
{
	uint64_t later = around->starts >> place >> 1;
	return later ? place + 1 + (unsigned)__builtin_ctzll(later) : 64;
}

// A site that ends with its own system call instruction, which stays where it is, so that a thread
// that waits in it has an ordinary stack. The jump replaces one instruction, or with `several` as
// many as it needs. A jump into the site would bypass the agent, so there must be none.
static bool choose_before(const struct surroundings *around, bool several, bool optional,
			  unsigned *first, unsigned *kept)
{
	for (unsigned place = BEFORE; place--;) {
		if (!(around->starts >> place & 1))
			continue;
		unsigned end = next_place(around, place);
		if (around->fixed >> place & 1 || (around->targets >> end & 1 && !optional))
			return false;
		while (several && end < place + JUMP_BYTES && end < BEFORE)
			end = next_place(around, end);
		*first = place;
		*kept = end;
		if (end >= place + JUMP_BYTES)
			return true;
	}
	return false;
}

// A site whose system call instruction is among those that the jump replaces.
static bool choose_around(const struct surroundings *around, unsigned *first, unsigned *kept)
{
	*first = BEFORE;
	*kept = BEFORE + CALL_BYTES;
	while (*kept < *first + JUMP_BYTES && !((around->targets | around->fixed) >> *kept & 1) &&
	       next_place(around, *kept) <= BEFORE + CALL_BYTES + AFTER - 1)
		*kept = next_place(around, *kept);
	for (unsigned place = BEFORE; *kept < *first + JUMP_BYTES && place--;) {
		if (!(around->starts >> place & 1))
			continue;
		if (around->targets >> *first & 1 || around->fixed >> place & 1)
			break;
		*first = place;
	}
	return *kept >= *first + JUMP_BYTES;
}

static bool may_matter(int64_t number)
{
	return number < 0 || tk_syscall_is_intercepted(number);
}

static void add_site(const struct tk_site_search *search, const struct surroundings *around,
		     unsigned first, unsigned kept, bool optional)
{
	const struct tk_window *text = &search->module->text;
	struct tk_syscall_site site = {
		.address = around->call - BEFORE + first,
		.size = (uint8_t)(TK_MAX(kept, (unsigned)BEFORE + CALL_BYTES) - first),
		.call_offset = (uint8_t)(BEFORE - first),
		.overwritten = (uint8_t)(kept - first),
		.checks_pointers = search->is_glibc && around->number >= 0,
		.is_foreign = pair_at(text, around->call) == INT_0X80,
		.optional = optional,
	};
	memcpy(site.bytes, bytes_at(text, site.address), site.size);
	search->found(search->context, &site);
}

static bool plan_site(const struct tk_site_search *search, const struct surroundings *around)
{
	// glibc takes a number from its caller in syscall(), and otherwise only for calls that
	// wait. Those stay as they are: it cancels a thread by where exactly it finds it.
	if (search->is_glibc && (around->number == UNKNOWN || !may_matter(around->number)))
		return true;
	if (around->number_is_sure && !may_matter(around->number))
		return true;

	bool optional = around->number == SYS_exit;
	bool several = !search->may_be_running && !around->has_indirect_jump;
	unsigned first, kept;
	bool chosen = choose_before(around, false, optional, &first, &kept);
	// The last value that the function puts in the register is good enough not to go further.
	if (!chosen && !may_matter(around->number))
		return true;
	if (!chosen && !(several && (choose_before(around, true, false, &first, &kept) ||
				     choose_around(around, &first, &kept))))
		return optional;

	add_site(search, around, first, kept, optional);
	return true;
}

// Whether the function can get from `at` to its return without calling another.
static bool can_return_directly(const struct tk_window *text, const struct tk_fde *function,
				uint64_t at)
{
	uint64_t starts[64] = {at};
	for (size_t done = 0, count = 1; done < count; done++) {
		for (at = starts[done]; at >= function->start && at < function->end;) {
			struct tk_x86_instruction instruction = decode(text, at).instruction;
			if (instruction.effect == TK_X86_RETURN)
				return true;
			at += instruction.length;
			bool is_new = jumps_directly(instruction) && count < TK_COUNT(starts);
			for (size_t i = 0; is_new && i < count; i++)
				is_new = starts[i] != at + (uint64_t)instruction.amount;
			if (is_new)
				starts[count++] = at + (uint64_t)instruction.amount;
			if (instruction.effect >= TK_X86_CALL &&
			    instruction.effect != TK_X86_BRANCH)
				break;
		}
	}
	return false;
}

// At a cancellation point, glibc may unwind the stack from any instruction, which it could not do
// from a trampoline. It always calls a function to end that state before it returns.
static void plan_observed_site(const struct tk_site_search *search,
			       const struct surroundings *around, const struct tk_fde *function)
{
	if (search->is_glibc && around->number != SYS_exit_group &&
	    !can_return_directly(&search->module->text, function, around->call + CALL_BYTES))
		return;
	bool several = !search->may_be_running && !around->has_indirect_jump;
	unsigned first, kept;
	if (choose_before(around, false, false, &first, &kept) ||
	    (several && (choose_before(around, true, false, &first, &kept) ||
			 choose_around(around, &first, &kept))))
		add_site(search, around, first, kept, true);
}

static bool plan_foreign_site(const struct tk_site_search *search,
			      const struct surroundings *around)
{
	unsigned first, kept;
	bool several = !search->may_be_running && !around->has_indirect_jump;
	if (!choose_before(around, false, false, &first, &kept) &&
	    !(several && choose_before(around, true, false, &first, &kept)))
		return false;
	add_site(search, around, first, kept, false);
	return true;
}

// Without an FDE, nothing tells code from data for certain. It is taken for a system call if what
// comes before it decodes up to it, and puts something in rax.
static bool looks_like_call_that_matters(const struct tk_unwind_module *module, uint64_t call)
{
	const struct tk_window *text = &module->text;
	uint64_t start = call - TK_MIN(call - text->start, (uint64_t)SWEEP_BYTES);
	struct registers registers = unknown_registers();
	uint64_t at = start, set_at = 0;
	while (at < call) {
		struct step step = decode(text, at);
		const struct tk_x86_fields *f = &step.fields;
		if (!f->valid && at >= start + SYNCHRONISED_AFTER_BYTES)
			return false;
		follow(&registers, f);
		// What follows a return, jump or call is reached with other values in the
		// registers.
		if (step.instruction.effect >= TK_X86_CALL &&
		    step.instruction.effect != TK_X86_BRANCH)
			registers = unknown_registers();
		bool sets_number =
			!f->map && ((f->opcode == 0x89 && f->rm == RAX) ||
				    (f->opcode == 0xc7 && f->rm == RAX) ||
				    (f->opcode == 0x8b && f->reg == RAX) ||
				    (f->opcode == 0x63 && f->reg == RAX) ||
				    ((f->opcode == 0xb8 || f->opcode == 0x58) && !(f->rex & 1)));
		set_at = sets_number ? at : set_at;
		at += f->valid ? step.instruction.length : 1;
	}
	return at == call && set_at && call - set_at <= TK_SITE_BYTES &&
	       (pair_at(text, call) == INT_0X80 || may_matter(registers.value[RAX]));
}

// glibc's clone ends its FDE just before the call, since the child returns to no caller.
static bool find_function(const struct tk_unwind_module *module, uint64_t call, struct tk_fde *out)
{
	if (tk_fde_find(module, call, out))
		return true;
	if (!tk_fde_find(module, call - 1, out))
		return false;
	out->end = call + CALL_BYTES;
	return true;
}

static bool examine(const struct tk_site_search *search, uint64_t call)
{
	const struct tk_unwind_module *module = search->module;
	if (!may_start_instruction(&module->text, call))
		return true;
	struct surroundings around = {.call = call};
	struct tk_fde function;
	if (!find_function(module, call, &function) ||
	    !note_jumps(module, function.start, function.end, false, &around))
		return search->is_glibc || !looks_like_call_that_matters(module, call) ||
		       (search->view && tk_elf_view_is_data(search->view, call));
	if (!(around.starts & bit_of(&around, call)))
		return true;
	if (pair_at(&module->text, call) == INT_0X80)
		return plan_foreign_site(search, &around);
	find_number(&module->text, function.start, &around);
	if (!tk_syscall_is_observed(around.number) || !(search->is_glibc || around.number_is_sure))
		return plan_site(search, &around);
	plan_observed_site(search, &around, &function);
	return true;
}

// Most of glibc's calls are `mov $NUMBER, %eax; syscall`, and need no closer look.
static bool is_plainly_harmless(const struct tk_window *text, uint64_t call)
{
	uint32_t number;
	if (call - text->start < JUMP_BYTES || *bytes_at(text, call - JUMP_BYTES) != 0xb8)
		return false;
	memcpy(&number, bytes_at(text, call - sizeof number), sizeof number);
	return !may_matter(number) && !tk_syscall_is_observed(number);
}

bool tk_sites_find(const struct tk_site_search *search)
{
	const struct tk_window *text = &search->module->text;
	for (uint64_t at = text->start; (at = next_candidate(text, at)) < text->end; at++)
		if (!(search->is_glibc && is_plainly_harmless(text, at)) && !examine(search, at))
			return false;
	return true;
}

void tk_site_restart_call(const struct tk_unwind_module *module, ucontext_t *context)
{
	greg_t *regs = context->uc_mcontext.gregs;
	struct surroundings around = {.call = (uint64_t)regs[REG_RIP] - CALL_BYTES};
	struct tk_fde function;
	if (regs[REG_RAX] != -EINTR || regs[REG_RCX] != regs[REG_RIP] ||
	    !find_function(module, around.call, &function) ||
	    !note_jumps(module, function.start, function.end, false, &around))
		return;
	find_number(&module->text, function.start, &around);
	// close has had its effect by then.
	if (!around.number_is_sure || around.number < 0 || around.number == SYS_close)
		return;
	regs[REG_RAX] = around.number;
	regs[REG_RIP] = (greg_t)around.call;
}

#endif

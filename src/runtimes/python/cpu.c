// Reads the interpreter's machine code.
#include "runtimes/python/cpu.h"

#include <string.h>

#ifdef __x86_64__
// That is where most of the conditional jumps that leave the function lead. Bytes that only look
// like a jump are outvoted.
TK_SIGSAFE uint64_t tk_python_find_cold_address(const struct tk_python_reader *reader)
{
	enum {
		JUMP_BYTES = 6,
		NEARBY = 16 << 10,
		LEAST_VOTES = 8,
	};
	const struct tk_runtime_binary *binary = &reader->python->runtime.binary;
	struct tk_address_range hot = reader->python->evaluator;
	uint64_t leader = 0, votes = 0;
	uint8_t room[2048];
	for (uint64_t at = hot.start; at + JUMP_BYTES < hot.end; at += sizeof room - JUMP_BYTES) {
		size_t size = TK_MIN(hot.end - at, sizeof room);
		const uint8_t *bytes = tk_python_view(reader, true, at, room, size);
		for (size_t i = 0; bytes && i + JUMP_BYTES < size; i++) {
			if (bytes[i] != 0x0f || (bytes[i + 1] & 0xf0) != 0x80)
				continue;
			uint64_t to = at + i + JUMP_BYTES + (uint64_t)tk_python_i32(bytes, i + 2);
			if (to < binary->start || to >= binary->end ||
			    (to >= hot.start && to < hot.end))
				continue;
			leader = votes ? leader : to;
			votes += to - leader + NEARBY < 2 * (uint64_t)NEARBY ? 1 : UINT64_MAX;
		}
	}
	return votes >= LEAST_VOTES ? leader : 0;
}

// A trampoline's frame is one word: either padding, or the frame pointer.
TK_SIGSAFE void tk_python_skip_trampoline(const struct tk_python_reader *reader,
					  struct tk_walk *walk)
{
	static const char padded[] =
		"\xff\xd1\x48\x83\xc4\x08\xc3";          // call *%rcx; add $8, %rsp; ret
	static const char framed[] = "\xff\xd1\x5d\xc3"; // call *%rcx; pop %rbp; ret
	char code[sizeof padded - 1];
	uint64_t sp = walk->next.sp, fp = walk->next.fp, pc;
	struct tk_stack_reader stack = {walk->stack.target};
	tk_python_read(reader, walk->next.pc - 2, code, sizeof code);
	if (!memcmp(code, framed, sizeof framed - 1) ? !tk_stack_read(&stack, sp, &fp)
						     : memcmp(code, padded, sizeof code) != 0)
		return;
	if (tk_stack_read(&stack, sp + 8, &pc))
		tk_walk_resume(walk, pc, sp + 16, fp);
}
#else
// GCC splits functions only on x86-64.
TK_SIGSAFE uint64_t tk_python_find_cold_address(const struct tk_python_reader *reader)
{
	return 0;
}

// Trampolines keep frame pointers here.
TK_SIGSAFE void tk_python_skip_trampoline(const struct tk_python_reader *reader,
					  struct tk_walk *walk)
{
	struct tk_stack_reader stack = {walk->stack.target};
	uint64_t record = walk->next.fp, fp, pc;
	if (record == walk->next.sp && tk_stack_read(&stack, record, &fp) &&
	    tk_stack_read(&stack, record + 8, &pc))
		tk_walk_resume(walk, tk_strip_signature(pc), record + 16, fp);
}
#endif

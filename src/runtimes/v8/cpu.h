// What depends on the processor in V8's frames: its registers, and the instructions that make and
// leave a frame.
#pragma once

#include "runtimes/v8/heap.h"

// Where an interrupted function's caller is.
enum tk_v8_frame_state {
	TK_V8_IN_FRAME,   // Above the frame pointer, as far as the instructions tell.
	TK_V8_NO_FRAME,   // The frame pointer is the caller's, and the return address is at hand.
	TK_V8_PUSHED_FP,  // The same, but both have been pushed.
	TK_V8_MAYBE_LEFT, // The instruction comes shortly after those that leave a frame.
};

#if defined(__x86_64__)
enum {
	TK_V8_REG_BYTECODE = 12,
	TK_V8_REG_BYTECODE_OFFSET = 9,
	TK_V8_REG_FUNCTION = 5,
	TK_V8_REG_RETURN = 10, // It holds the return address while arguments are dropped.
	TK_V8_CALL_PUSHES = 1,
	TK_V8_ENTRY_FRAME_TOP = 16, // From an entry frame's pointer to its caller's stack pointer.
};

#define TK_V8_ENTER "\x55\x48\x89\xe5" // push %rbp; mov %rsp, %rbp
#define TK_V8_LEAVE "\x48\x8b\xe5\x5d" // mov %rbp, %rsp; pop %rbp

// `before` is the eight bytes before an address.
TK_INLINE bool tk_v8_follows_call(const uint8_t *before)
{
	bool is_call = before[3] == 0xe8;
	for (int size = 2; size <= 7; size++)
		is_call |= before[8 - size] == 0xff && (before[9 - size] & 0x38) == 0x10;
	return is_call;
}

TK_INLINE enum tk_v8_frame_state tk_v8_state_at(const uint8_t *pc, size_t bytes_before)
{
	if (*pc == 0xc3 || *pc == 0xc2 || !__builtin_memcmp(pc, TK_V8_ENTER, 4))
		return TK_V8_NO_FRAME;
	if (!__builtin_memcmp(pc - 1, TK_V8_ENTER, 4))
		return TK_V8_PUSHED_FP;
	// A comparison of four bytes and a branch decide how many arguments to drop.
	for (size_t back = 4; back <= bytes_before; back++)
		if (!__builtin_memcmp(pc - back, TK_V8_LEAVE, 4))
			return back == 4 || (back == 8 && pc[-3] == 0x83) ? TK_V8_NO_FRAME
									  : TK_V8_MAYBE_LEFT;
	return TK_V8_IN_FRAME;
}
#elif defined(__aarch64__)
enum {
	TK_V8_REG_BYTECODE = 20,
	TK_V8_REG_BYTECODE_OFFSET = 19,
	TK_V8_REG_FUNCTION = 1,
	TK_V8_REG_RETURN = 30,
	TK_V8_CALL_PUSHES = 0,
	TK_V8_ENTRY_FRAME_TOP = 160,
};

#define TK_V8_ENTER "\xfd\x7b\xbf\xa9" // stp x29, x30, [sp, #-16]!
#define TK_V8_LEAVE "\xfd\x7b\xc1\xa8" // ldp x29, x30, [sp], #16

// bl or blr
TK_INLINE bool tk_v8_follows_call(const uint8_t *before)
{
	return (before[7] & 0xfc) == 0x94 || (before[7] == 0xd6 && before[6] == 0x3f);
}

TK_INLINE enum tk_v8_frame_state tk_v8_state_at(const uint8_t *pc, size_t bytes_before)
{
	if (!__builtin_memcmp(pc, "\xc0\x03\x5f\xd6", 4) || !__builtin_memcmp(pc, TK_V8_ENTER, 4))
		return TK_V8_NO_FRAME;
	if (!__builtin_memcmp(pc - 4, TK_V8_ENTER, 4))
		return TK_V8_PUSHED_FP;
	for (size_t back = 4; back <= bytes_before; back += 4)
		if (!__builtin_memcmp(pc - back, TK_V8_LEAVE, 4))
			return back == 4 ? TK_V8_NO_FRAME : TK_V8_MAYBE_LEFT;
	return TK_V8_IN_FRAME;
}
#endif

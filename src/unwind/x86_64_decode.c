// The instruction format and opcode maps of the Intel manual, volume 2, chapter 2 and appendix A.
#include "unwind/x86_64_decode.h"

// What follows each opcode:
//   .  nothing      m  ModRM          p  it is a prefix      r  it is a REX prefix
//   b  1 byte       B  ModRM, then b  w  2 bytes             e  3 bytes
//   z  2 or 4       Z  ModRM, then z  d  4 bytes             o  an address
//   v  2, 4 or 8    t  ModRM, and an operand if it is TEST   x  it is invalid, or an escape
static const char one_byte_map[] = "mmmmbzxxmmmmbzxx"
				   "mmmmbzxxmmmmbzxx"
				   "mmmmbzpxmmmmbzpx"
				   "mmmmbzpxmmmmbzpx"
				   "rrrrrrrrrrrrrrrr"
				   "................"
				   "xxxmppppzZbB...."
				   "bbbbbbbbbbbbbbbb"
				   "BZxBmmmmmmmmmmmm"
				   "..........x....."
				   "oooo....bz......"
				   "bbbbbbbbvvvvvvvv"
				   "BBw.xxBZe.w..bx."
				   "mmmmxxx.mmmmmmmm"
				   "bbbbbbbbddxb...."
				   "p.pp..tt......mm";
static const char two_byte_map[] = "mmmmx.....x.xm.B"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmxxxxmmmmmmmm"
				   "......x.xxxxxxxx"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "BBBBmmm.mmmmmmmm"
				   "dddddddddddddddd"
				   "mmmmmmmmmmmmmmmm"
				   "...mBmxx...mBmmm"
				   "mmmmmmmmmxBmmmmm"
				   "mmBmBBBm........"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmx";

enum {
	RSP = TK_X86_RSP,
	RBP = TK_X86_RBP,
	RIP = TK_X86_RIP,
	NO_REGISTER = TK_X86_NO_REGISTER,
};

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8
};

enum {
	MAP_0F = 1,
	MAP_0F38,
	MAP_0F3A
};

TK_SIGSAFE static int64_t read_signed(struct tk_cursor *in, unsigned size)
{
	if (size == 1)
		return (int8_t)tk_cursor_u8(in);
	if (size == 4)
		return (int32_t)tk_cursor_u32(in);
	tk_cursor_bytes(in, size);
	return 0;
}

// Returns the opcode's letter.
TK_SIGSAFE static char read_opcode(struct tk_cursor *in, struct tk_x86_fields *fields)
{
	unsigned byte = tk_cursor_u8(in);
	for (; one_byte_map[byte] == 'p' || one_byte_map[byte] == 'r'; byte = tk_cursor_u8(in)) {
		fields->rex = one_byte_map[byte] == 'r' ? byte : 0;
		fields->short_operand |= byte == 0x66;
		fields->short_address |= byte == 0x67;
	}
	if (byte == 0x0f) {
		byte = tk_cursor_u8(in);
		fields->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
		if (fields->map != MAP_0F)
			byte = tk_cursor_u8(in);
	} else if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) { // VEX, long VEX, EVEX.
		unsigned first = tk_cursor_u8(in);
		fields->vex = true;
		fields->map = byte == 0xc5 ? MAP_0F : TK_MAX(first & 7, 1U);
		tk_cursor_bytes(in, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
		byte = tk_cursor_u8(in);
	}
	fields->opcode = byte;
	if (fields->map > MAP_0F)
		return fields->map == MAP_0F3A ? 'B' : 'm';
	return (fields->map ? two_byte_map : one_byte_map)[byte];
}

TK_SIGSAFE static void read_modrm(struct tk_cursor *in, struct tk_x86_fields *fields)
{
	unsigned byte = tk_cursor_u8(in);
	unsigned mode = byte >> 6;
	unsigned low = byte & 7;
	unsigned high = fields->rex & REX_B ? 8 : 0;
	fields->reg = (byte >> 3 & 7) | (fields->rex & REX_R ? 8 : 0);
	if (mode == 3) {
		fields->rm = low | high;
		return;
	}
	bool has_sib = low == RSP;
	bool indexed = false;
	if (has_sib) {
		unsigned sib = tk_cursor_u8(in);
		indexed = (sib >> 3 & 7) != RSP || (fields->rex & REX_X);
		low = sib & 7;
	}
	bool baseless = mode == 0 && low == RBP;
	fields->displacement_end = in->at + 4;
	fields->displacement = read_signed(in, baseless || mode == 2 ? 4 : mode);
	if (baseless)
		fields->base = has_sib ? NO_REGISTER : RIP;
	else if (!indexed)
		fields->base = low | high;
}

TK_SIGSAFE static unsigned immediate_size(char letter, const struct tk_x86_fields *fields)
{
	bool wide = fields->rex & REX_W;
	unsigned operand_size = fields->short_operand && !wide ? 2 : 4;
	switch (letter) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return operand_size;
	case 'v':
		return wide ? 8 : operand_size;
	case 'o':
		return fields->short_address ? 4 : 8;
	case 't':
		return (fields->reg & 7) > 1 ? 0 : fields->opcode & 1 ? operand_size : 1;
	default:
		return 0;
	}
}

TK_INLINE struct tk_x86_instruction effect(enum tk_x86_effect kind, int64_t amount)
{
	return (struct tk_x86_instruction){.effect = kind, .amount = amount};
}

// to = from + amount
TK_SIGSAFE static struct tk_x86_instruction assignment(unsigned to, unsigned from, int64_t amount)
{
	if (to == RBP && from == RSP)
		return effect(TK_X86_FP_FROM_SP, amount);
	if (to != RSP)
		return effect(TK_X86_OTHER, 0);
	if (from == RSP || from == RBP)
		return effect(from == RSP ? TK_X86_MOVE_SP : TK_X86_SP_FROM_FP, amount);
	return effect(TK_X86_LOSE_SP, 0);
}

TK_SIGSAFE static struct tk_x86_instruction classify_arithmetic(const struct tk_x86_fields *f)
{
	enum {
		ADD = 0,
		SUB = 5,
		CMP = 7
	};
	switch (f->opcode) {
	case 0x00 ... 0x37: // Bit 1 says which operand is written.
		return assignment(f->opcode & 2 ? f->reg : f->rm, NO_REGISTER, 0);
	case 0x81:
	case 0x83:
		if (f->rm == RSP && (f->reg == ADD || f->reg == SUB))
			return effect(TK_X86_MOVE_SP, f->reg == ADD ? f->immediate : -f->immediate);
		return assignment(f->reg == CMP ? NO_REGISTER : f->rm, NO_REGISTER, 0);
	case 0x87: // xchg
		return assignment(f->reg == RSP ? RSP : f->rm, NO_REGISTER, 0);
	case 0x89: // mov
		return assignment(f->rm, f->reg, 0);
	case 0x8b: // mov
		if (f->reg == RBP && f->base == RSP)
			return effect(TK_X86_LOAD_FP, f->displacement);
		return assignment(f->reg, f->rm, 0);
	case 0x8d: // lea
		return assignment(f->reg, f->base, f->displacement);
	default:
		return effect(TK_X86_OTHER, 0);
	}
}

TK_SIGSAFE static struct tk_x86_instruction classify_group_ff(const struct tk_x86_fields *f)
{
	if (f->reg == 2)
		return effect(f->base == RIP ? TK_X86_CALL_GLOBAL : TK_X86_CALL_OTHER,
			      f->displacement);
	if (f->reg == 4)
		return effect(f->base == RIP ? TK_X86_JUMP_GLOBAL : TK_X86_JUMP_OTHER,
			      f->displacement);
	return f->reg == 6 ? effect(TK_X86_MOVE_SP, -8) : effect(TK_X86_OTHER, 0);
}

TK_SIGSAFE static struct tk_x86_instruction classify(const struct tk_x86_fields *f)
{
	bool names_fp = (f->opcode & 7) == RBP && !(f->rex & REX_B);
	switch (f->map << 8 | f->opcode) {
	case 0x50 ... 0x57:
		return effect(names_fp ? TK_X86_PUSH_FP : TK_X86_MOVE_SP, -8);
	case 0x58 ... 0x5f:
		return effect(names_fp ? TK_X86_POP_FP : TK_X86_MOVE_SP, 8);
	case 0x68:
	case 0x6a:
	case 0x9c:
		return effect(TK_X86_MOVE_SP, -8);
	case 0x8f:
	case 0x9d:
		return effect(TK_X86_MOVE_SP, 8);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		return effect(TK_X86_BRANCH, f->immediate);
	case 0xe8:
		return effect(TK_X86_CALL, f->immediate);
	case 0xe9:
	case 0xeb:
		return effect(TK_X86_JUMP, f->immediate);
	case 0xc2:
	case 0xc3:
		return effect(TK_X86_RETURN, 0);
	case 0xc9:
		return effect(TK_X86_LEAVE, 0);
	case 0xc8:
	case 0xca ... 0xcc:
	case 0xcf:
	case 0xf4:
	case 0x10b:
		return effect(TK_X86_STOP, 0);
	case 0x90:
	case 0x11e:
	case 0x11f:
		return effect(TK_X86_PADDING, 0);
	case 0xff:
		return classify_group_ff(f);
	default:
		return !f->map && (f->rex & REX_W) ? classify_arithmetic(f)
						   : effect(TK_X86_OTHER, 0);
	}
}

TK_SIGSAFE struct tk_x86_instruction
tk_x86_decode_fields(const struct tk_window *text, uint64_t address, struct tk_x86_fields *fields)
{
	struct tk_cursor rest = tk_window_cursor(text, address);
	struct tk_cursor in = tk_cursor_take(&rest, TK_MIN(tk_cursor_left(&rest), 15U));
	const uint8_t *first = in.at;
	*fields =
		(struct tk_x86_fields){.reg = NO_REGISTER, .rm = NO_REGISTER, .base = NO_REGISTER};

	char letter = read_opcode(&in, fields);
	if (letter == 'm' || letter == 'B' || letter == 'Z' || letter == 't')
		read_modrm(&in, fields);
	fields->immediate = read_signed(&in, immediate_size(letter, fields));
	fields->valid = !in.failed && letter != 'x';

	struct tk_x86_instruction instruction =
		fields->valid ? classify(fields) : effect(TK_X86_STOP, 0);
	instruction.length = (uint32_t)(in.at - first);
	return instruction;
}

TK_SIGSAFE struct tk_x86_instruction tk_x86_decode(const struct tk_window *text, uint64_t address)
{
	struct tk_x86_fields fields;
	return tk_x86_decode_fields(text, address, &fields);
}

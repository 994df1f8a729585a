// Decodes the tables that lead from an offset in code to a position in a script.
#include "runtimes/v8/positions.h"

// Seven bits a byte, lowest first.
TK_SIGSAFE static uint64_t take_unsigned(struct tk_v8_reader *reader)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = tk_v8_take(reader);
		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	reader->failed = true;
	return 0;
}

TK_INLINE uint64_t from_zigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

// An entry is two differences from the entry before it: in the code, and in the source.
TK_SIGSAFE struct tk_v8_position tk_v8_find_position(struct tk_v8_heap *heap, uint64_t table,
						     int32_t offset)
{
	struct tk_v8_reader reader;
	tk_v8_reader_of_bytes(&reader, heap, table, TK_V8_ARRAY_DATA);
	unsigned flag_bits = heap->layout->positions_have_flag_bits ? 2 : 1;
	int64_t at = TK_V8_FUNCTION_ENTRY;
	uint64_t raw = 0;
	while (tk_v8_reader_has_more(&reader)) {
		at += (uint32_t)take_unsigned(&reader) >> flag_bits;
		if (at > offset)
			break;
		raw += from_zigzag(take_unsigned(&reader));
	}
	return tk_v8_position_of(reader.failed ? 0 : raw);
}

// Moves past one bytecode. Opcode 0 doubles the width of the next one's operands, and opcode 1
// doubles it twice.
TK_SIGSAFE static void skip_bytecode(struct tk_v8_reader *reader)
{
	const struct tk_v8_layout *layout = reader->heap->layout;
	uint32_t opcode = tk_v8_take(reader), extra_width = 0;
	if (opcode < 2) {
		extra_width = opcode ? 3 : 1;
		opcode = tk_v8_take(reader);
	}
	reader->failed |= !layout->opcode_size[opcode];
	reader->at += layout->opcode_size[opcode] - 1 + extra_width * layout->opcode_growth[opcode];
}

// The table has the size of the prologue, and then that of each bytecode's instructions.
TK_SIGSAFE bool tk_v8_find_bytecode_offset(struct tk_v8_heap *heap, uint64_t table,
					   uint64_t bytecode, uint32_t offset, int32_t *out)
{
	struct tk_v8_reader sizes, bytes;
	tk_v8_reader_of_bytes(&sizes, heap, table, TK_V8_ARRAY_DATA);
	tk_v8_reader_of_bytes(&bytes, heap, bytecode, heap->layout->bytecode_data);
	*out = TK_V8_FUNCTION_ENTRY;
	uint64_t end = take_unsigned(&sizes);
	while (tk_v8_reader_has_more(&sizes) && tk_v8_reader_has_more(&bytes)) {
		if (end <= offset)
			*out = (int32_t)bytes.at;
		end += take_unsigned(&sizes);
		skip_bytecode(&bytes);
	}
	// Both end together only if the sizes of the opcodes are right.
	return !sizes.failed && !bytes.failed && sizes.at == sizes.end && bytes.at == bytes.end;
}

TK_SIGSAFE uint32_t tk_v8_baseline_prologue_size(struct tk_v8_heap *heap, uint64_t table)
{
	struct tk_v8_reader sizes;
	tk_v8_reader_of_bytes(&sizes, heap, table, TK_V8_ARRAY_DATA);
	return (uint32_t)take_unsigned(&sizes);
}

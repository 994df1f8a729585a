// Finds where this V8's objects keep their fields. Its v8dbg_ symbols, which are there for
// post-mortem debuggers, tell most of it. A table for each release has the rest.
#include "runtimes/v8/v8.h"

struct release {
	int32_t since; // 100 times V8's major version, plus its minor one.
	int32_t code_header_size;
	int32_t code_data;
	int32_t code_positions;
	int32_t code_flags;
	int32_t code_size;
	int32_t bytecode_positions;
	int32_t shared_scope_info;
	int32_t shared_script;
	int32_t script_source_map_url;
	int32_t regexp_code_kind;
	// A digit for each opcode, for the releases that do not export Bytecodes::kBytecodeSizes.
	const char *opcode_sizes;
	const char *opcode_growth;
};

enum {
	NEWEST = 1406,
	FLAG_BITS_SINCE = 1401,
};

static const struct release releases[] = {
	{1001, 128, 16, 24, 48, 40, 32, 16, 32, 112, 3}, // Node 18 and 19
	{1103, 16, 16, 24, 48, 56, 32, 16, 32, 120, 3},  // Node 20
	{1108, 32, 8, 16, 40, 44, 32, 16, 32, 120, 3},   // Node 21
	{1204, 32, 8, 16, 48, 52, 24, 16, 32, 120, 3},   // Node 22
	{1209, 32, 8, 16, 48, 52, 24, 24, 40, 120, 3},   // Node 23
	{1306, 32, 8, 16, 52, 56, 24, 24, 40, 120, 3,    // Node 24
	 "11111234556212111112444222232221112333424224442444344353344454533333333333333333"
	 "33333332222112222455456534555644553333333331222115412414342333311142222222222422"
	 "222222222244235211112112454412211111111111111111",
	 "00000123423101000001333111121110000222313113331333133242233333322222222222222222"
	 "22222221111001111344345423442322442222222220111002201202221222200031111111111311"
	 "111111111133124100001001343301100000000000000000"},
	{1401, 32, 8, 16, 52, 56, 24, 24, 40, 120, 3, // Node 25
	 "11111234556212111112444222232221112333424224442444344353344454523333333333334333"
	 "33333333322221122224554565345556445533333333312221154124143423333311142222222222"
	 "4222222222222442352411112112454412211111111111111111",
	 "00000123423101000001333111121110000222313113331333133242233333312222222222222222"
	 "22222222211110011113443454234423224422222222201110022012022212222200031111111111"
	 "3111111111111331241300001001343301100000000000000000"},
	{1406, 32, 8, 16, 52, 56, 24, 24, 40, 120, 4, // Node 26
	 "11111234556212111112444222232221112333424224442444344353344454533333333333334333"
	 "33333333322221122224554565345556445534444443312221154124143423333311142222222222"
	 "4222222222222442352511112112454412211111111111111111",
	 "00000123423101000001333111121110000222313113331333133242233333322222222222222222"
	 "22222222211110011113443454234423224421111112201110022012022212222200031111111111"
	 "3111111111111331241400001001343301000000000000000000"},
};

struct field {
	const char *symbol;
	size_t offset;
	bool is_required;
};

#define REQUIRED(name, member)                                             \
	{                                                                  \
		"v8dbg_" name, offsetof(struct tk_v8_layout, member), true \
	}
#define OPTIONAL(name, member)                                              \
	{                                                                   \
		"v8dbg_" name, offsetof(struct tk_v8_layout, member), false \
	}

// Where two symbols give one member, the later one counts.
static const struct field fields[] = {
	REQUIRED("type_BytecodeArray__BYTECODE_ARRAY_TYPE", type.bytecode),
	REQUIRED("type_Code__CODE_TYPE", type.code),
	REQUIRED("type_Code__CODE_TYPE", type.code_header),
	OPTIONAL("type_InstructionStream__INSTRUCTION_STREAM_TYPE", type.code_header),
	REQUIRED("type_FeedbackVector__FEEDBACK_VECTOR_TYPE", type.feedback_vector),
	REQUIRED("type_InterpreterData__INTERPRETER_DATA_TYPE", type.interpreter_data),
	REQUIRED("type_ScopeInfo__SCOPE_INFO_TYPE", type.scope_info),
	REQUIRED("type_Script__SCRIPT_TYPE", type.script),
	REQUIRED("type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE", type.shared_info),
	REQUIRED("class_JSFunction__shared__SharedFunctionInfo", function_shared),
	REQUIRED("class_SharedFunctionInfo__flags__int", shared_flags),
	REQUIRED("class_BytecodeArray__data__uintptr_t", bytecode_data),
	REQUIRED("scopeinfo_idx_first_vars", scope_first_variable_index),
	REQUIRED("frametype_WasmFrame", wasm_frame_type),
	OPTIONAL("class_Code__instruction_start__uintptr_t", code_header_size),
	OPTIONAL("class_InstructionStream__instruction_start__uintptr_t", code_header_size),
	OPTIONAL("class_Code__flags__uint32_t", code_flags),
	OPTIONAL("class_Code__instruction_size__int", code_size),
	OPTIONAL("DeoptimizationDataLiteralArrayIndex", deopt_literals_index),
	OPTIONAL("DeoptimizationDataOptimizationIdIndex", deopt_id_index),
	OPTIONAL("DeoptimizationDataWrappedSharedFunctionInfoIndex", deopt_shared_index),
	OPTIONAL("DeoptimizationDataInliningPositionsIndex", deopt_inlining_index),
};

TK_SIGSAFE static bool read_constant(struct tk_runtime *runtime, const char *symbol, int32_t *out)
{
	uint64_t address = tk_runtime_symbol(runtime, symbol);
	return address && tk_runtime_read(runtime, address, out, sizeof *out);
}

// V8's table has three rows, for operands of one, two and four bytes. Each begins with the sizes
// of the five prefixes and DebugBreak1, which shows how long a row is.
TK_SIGSAFE static void read_opcode_sizes(struct tk_v8 *v8, const struct release *release)
{
	struct tk_v8_layout *layout = &v8->layout;
	for (size_t i = 0; release->opcode_sizes && release->opcode_sizes[i]; i++) {
		layout->opcode_size[i] = (uint8_t)(release->opcode_sizes[i] - '0');
		layout->opcode_growth[i] = (uint8_t)(release->opcode_growth[i] - '0');
	}
	uint8_t rows[2 * TK_V8_OPCODES];
	uint64_t table = tk_runtime_symbol(
		&v8->runtime, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE");
	if (!table || !tk_runtime_read(&v8->runtime, table, rows, sizeof rows))
		return;
	size_t count = 1;
	while (count < TK_V8_OPCODES && __builtin_memcmp(rows + count, "\1\1\1\1\1\3\5\7", 8) != 0)
		count++;
	for (size_t i = 0; count < TK_V8_OPCODES && i < count; i++) {
		layout->opcode_size[i] = rows[i];
		layout->opcode_growth[i] = (uint8_t)(rows[count + i] - rows[i]);
	}
}

TK_SIGSAFE static bool refuse(struct tk_runtime *runtime, const char *why, const char *detail)
{
	tk_runtime_append(runtime->problem, sizeof runtime->problem, why);
	tk_runtime_append(runtime->problem, sizeof runtime->problem, detail);
	return false;
}

TK_SIGSAFE bool tk_v8_read_layout(struct tk_v8 *v8)
{
	struct tk_runtime *runtime = &v8->runtime;
	int32_t major = 0, minor = 0, tagged_size = 0;
	read_constant(runtime, "_ZN2v88internal7Version6major_E", &major);
	read_constant(runtime, "_ZN2v88internal7Version6minor_E", &minor);
	tk_runtime_append_number(runtime->version, sizeof runtime->version, (uint32_t)major);
	tk_runtime_append(runtime->version, sizeof runtime->version, ".");
	tk_runtime_append_number(runtime->version, sizeof runtime->version, (uint32_t)minor);

	int64_t version = 100 * (int64_t)major + minor;
	if (version < releases[0].since || version > NEWEST)
		return refuse(runtime, "tokay reads V8 10.1 to 14.6 (Node 18 to 26), and this is ",
			      runtime->version);
	if (read_constant(runtime, "v8dbg_TaggedSize", &tagged_size) && tagged_size != 8)
		return refuse(runtime, "it was built with pointer compression", "");

	const struct release *release = &releases[TK_COUNT(releases) - 1];
	while (release->since > version)
		release--;
	struct tk_v8_layout *layout = &v8->layout;
	layout->code_header_size = release->code_header_size;
	layout->code_data = release->code_data;
	layout->code_positions = release->code_positions;
	layout->code_flags = release->code_flags;
	layout->code_size = release->code_size;
	layout->bytecode_positions = release->bytecode_positions;
	layout->shared_scope_info = release->shared_scope_info;
	layout->shared_script = release->shared_script;
	layout->script_source_map_url = release->script_source_map_url;
	layout->regexp_code_kind = release->regexp_code_kind;
	layout->deopt_literals_index = 2;
	layout->deopt_id_index = 5;
	layout->deopt_shared_index = 6;
	layout->deopt_inlining_index = 7;
	layout->positions_have_flag_bits = version >= FLAG_BITS_SINCE;
	for (const struct field *field = fields; field < fields + TK_COUNT(fields); field++)
		if (!read_constant(runtime, field->symbol,
				   (int32_t *)((char *)layout + field->offset)) &&
		    field->is_required)
			return refuse(runtime, "it does not export ", field->symbol);
	read_opcode_sizes(v8, release);
	return true;
}

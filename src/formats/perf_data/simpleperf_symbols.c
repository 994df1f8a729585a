// Reads simpleperf's tables of symbols, in their older and their newer form.
#include "formats/perf_data/simpleperf_symbols.h"

#include "formats/protobuf/proto.h"
#include "perf/c_string.h"

enum file_field {
	FILE_PATH = 1,
	FILE_TYPE,
	FILE_CODE_ADDRESS,
	FILE_SYMBOL,
	FILE_ELF = 6,
	FILE_KERNEL_MODULE,
};

enum symbol_field {
	SYMBOL_ADDRESS = 1,
	SYMBOL_SIZE,
	SYMBOL_NAME,
};

void tk_simpleperf_symbols_release(struct tk_simpleperf_symbols *symbols)
{
	for (size_t i = 0; i < symbols->files.count; i++) {
		tk_ranges_release(&symbols->files.items[i]->symbols);
		free(symbols->files.items[i]);
	}
	TK_CLEAR(symbols->files);
	tk_map_release(&symbols->by_path);
}

static tk_string_id read_plain(struct tk_simpleperf_file *file, struct tk_profile *profile,
			       struct tk_cursor *in)
{
	tk_string_id path = tk_intern(profile, tk_take_c_string(in));
	file->type = tk_cursor_u32(in);
	file->code_address = tk_cursor_u64(in);
	for (uint32_t count = tk_cursor_u32(in); count && !in->failed; count--) {
		uint64_t start = tk_cursor_u64(in), end = start + tk_cursor_u32(in);
		tk_ranges_add(&file->symbols, start, end,
			      tk_intern(profile, tk_take_c_string(in)).i);
	}
	file->has_code_offset = file->type != TK_SIMPLEPERF_DEX && tk_cursor_left(in) >= 8;
	file->code_offset = file->has_code_offset ? tk_cursor_u64(in) : 0;
	return path;
}

static tk_string_id intern_field(struct tk_profile *profile, const struct tk_proto_field *field)
{
	return tk_strings_intern(&profile->strings, (const char *)field->bytes.at,
				 tk_cursor_left(&field->bytes));
}

static bool read_symbol(struct tk_simpleperf_file *file, struct tk_profile *profile,
			struct tk_cursor in)
{
	uint64_t start = 0, size = 0;
	tk_string_id name = {0};
	for (struct tk_proto_field field; tk_proto_next(&in, &field);) {
		start = field.number == SYMBOL_ADDRESS ? field.value : start;
		size = field.number == SYMBOL_SIZE ? field.value : size;
		if (field.number == SYMBOL_NAME && field.delimited)
			name = intern_field(profile, &field);
	}
	tk_ranges_add(&file->symbols, start, start + size, name.i);
	return !in.failed;
}

static tk_string_id read_message(struct tk_simpleperf_file *file, struct tk_profile *profile,
				 struct tk_cursor *in)
{
	tk_string_id path = {0};
	for (struct tk_proto_field field; tk_proto_next(in, &field);) {
		struct tk_proto_numbers numbers;
		if (field.number == FILE_TYPE) {
			file->type = (uint32_t)field.value;
		} else if (field.number == FILE_CODE_ADDRESS) {
			file->code_address = field.value;
		} else if (field.delimited && field.number == FILE_PATH) {
			path = intern_field(profile, &field);
		} else if (field.delimited && field.number == FILE_SYMBOL) {
			in->failed |= !read_symbol(file, profile, field.bytes);
		} else if (field.delimited &&
			   (field.number == FILE_ELF || field.number == FILE_KERNEL_MODULE)) {
			in->failed |= !tk_proto_read_numbers(field.bytes, &numbers);
			file->code_offset = numbers.of[1];
		}
	}
	file->has_code_offset = true;
	return path;
}

void tk_simpleperf_symbols_read(struct tk_simpleperf_symbols *symbols, struct tk_profile *profile,
				struct tk_cursor *in, bool protobuf)
{
	while (tk_cursor_left(in) && !in->failed) {
		struct tk_cursor entry = tk_cursor_take(in, tk_cursor_u32(in));
		struct tk_simpleperf_file *file = TK_NEW(struct tk_simpleperf_file, 1);
		tk_string_id path = (protobuf ? read_message : read_plain)(file, profile, &entry);
		tk_ranges_sort(&file->symbols);
		*tk_map_slot(&symbols->by_path, path.i) = (uint32_t)symbols->files.count;
		TK_PUSH(symbols->files, file);
		in->failed |= entry.failed;
	}
}

const struct tk_simpleperf_file *tk_simpleperf_file_at(const struct tk_simpleperf_symbols *symbols,
						       tk_string_id path)
{
	uint32_t row = tk_map_get(&symbols->by_path, path.i);
	return row == TK_NONE ? NULL : symbols->files.items[row];
}

uint64_t tk_simpleperf_address(const struct tk_simpleperf_file *file,
			       const struct tk_mapping *mapping, uint64_t address)
{
	uint64_t distance = address - mapping->start;
	switch (file->type) {
	case TK_SIMPLEPERF_KERNEL_MODULE:
		return distance - file->code_offset + file->code_address;
	case TK_SIMPLEPERF_ELF:
		return distance + file->code_address +
		       (file->has_code_offset ? mapping->offset - file->code_offset : 0);
	case TK_SIMPLEPERF_DEX:
		return distance + mapping->offset;
	default:
		return address;
	}
}

tk_string_id tk_simpleperf_name(const struct tk_simpleperf_file *file, uint64_t address)
{
	const struct tk_range *symbol = file ? tk_ranges_find(&file->symbols, address) : NULL;
	return (tk_string_id){symbol ? (uint32_t)symbol->value : 0};
}

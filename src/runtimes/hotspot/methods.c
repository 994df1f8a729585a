// Reads a method's names and lines from its class's metadata.
#include "runtimes/hotspot/methods.h"

#include <string.h>

#include "base/modified_utf8.h"

enum {
	HAS_LINE_TABLE = 1,
	MAX_CLASS_BYTES = TK_NAME_PART_BYTES * 3 / 4, // The rest is for the method's name.
};

#define VM_LIBRARY "[jvm]" // Of the code that the JVM generates for itself.

struct symbols {
	uint64_t body;
	uint64_t pool;
	uint64_t class_name;
	uint64_t method_name;
};

TK_INLINE struct symbols find_symbols(struct tk_hotspot *vm, uint64_t method)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t body = tk_vm_word(vm, method + layout->method_body);
	uint64_t pool = tk_vm_word(vm, body + layout->body_pool);
	uint64_t class = tk_vm_word(vm, pool + layout->pool_class);
	return (struct symbols){
		.body = body,
		.pool = pool,
		.class_name = class ? tk_vm_word(vm, class + layout->class_name) : 0,
		.method_name =
			tk_vm_pool_symbol(vm, pool, tk_vm_short(vm, body + layout->body_name)),
	};
}

// A symbol begins with a count of references, a random hash and its length.
TK_INLINE uint64_t symbol_stamp(struct tk_hotspot *vm, uint64_t symbol)
{
	return symbol ? symbol ^ tk_vm_word(vm, symbol) >> 16 << 16 : 0;
}

TK_SIGSAFE uint64_t tk_method_stamp(struct tk_hotspot *vm, uint64_t method)
{
	struct symbols symbols = find_symbols(vm, method);
	return symbol_stamp(vm, symbols.class_name) * 31 + symbols.method_name +
	       (symbols.pool << 20);
}

// Copies at most `room` bytes of a symbol's text, as UTF-8, and returns their number.
TK_SIGSAFE static size_t copy_symbol(struct tk_hotspot *vm, uint64_t symbol, char *out, size_t room)
{
	if (!symbol)
		return 0;
	size_t size = TK_MIN((size_t)tk_vm_short(vm, symbol + vm->layout.symbol_length), room);
	tk_vm_copy(vm, symbol + vm->layout.symbol_text, out, size);
	return tk_from_modified_utf8(out, size);
}

TK_INLINE bool has_prefix(const char *text, size_t size, const char *prefix)
{
	size_t at = 0;
	while (prefix[at] && at < size && text[at] == prefix[at])
		at++;
	return !prefix[at];
}

// The length of a class's name without the part that differs from run to run. The name of a hidden
// class, such as a lambda's, ends in a number and an address.
TK_SIGSAFE static size_t lasting_size(const char *class_name, size_t size)
{
	for (size_t at = 1; at < size; at++) {
		if (has_prefix(class_name + at, size - at, "$$Lambda"))
			return at + sizeof "$$Lambda" - 1;
		// JVMTI writes a dot for the plus sign.
		if (has_prefix(class_name + at, size - at, "+0x") ||
		    has_prefix(class_name + at, size - at, ".0x"))
			return at;
	}
	return size;
}

TK_INLINE int32_t read_signed(struct tk_hotspot *vm, uint64_t *address)
{
	uint32_t folded = tk_vm_compressed(vm, address);
	return (int32_t)(folded >> 1 ^ -(folded & 1));
}

// The line table follows the bytecodes. Each entry is a delta of bytecode index and one of line.
// The entries are not sorted.
TK_SIGSAFE static uint16_t find_line(struct tk_hotspot *vm, uint64_t body, int64_t index,
				     uint16_t *first_line)
{
	enum {
		LONG_ENTRY = 0xff
	};
	const struct tk_hotspot_layout *layout = &vm->layout;
	*first_line = 0;
	if (!(tk_vm_byte(vm, body + layout->body_flags) & HAS_LINE_TABLE))
		return 0;
	uint64_t at = body + layout->body_bytes + tk_vm_short(vm, body + layout->body_code_size);
	int64_t start = 0, line = 0, best_start = -1, best_line = 0;
	uint8_t entry;
	for (unsigned i = 0; i < UINT16_MAX && (entry = tk_vm_byte(vm, at++)); i++) {
		start += entry == LONG_ENTRY ? read_signed(vm, &at) : entry >> 3;
		line += entry == LONG_ENTRY ? read_signed(vm, &at) : entry & 7;
		if (!i)
			*first_line = (uint16_t)line;
		if (start <= index && start > best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return best_start < 0 ? *first_line : (uint16_t)best_line;
}

// A method is named "java.util.HashMap.get", and its file "java/util/HashMap.java", relative to a
// source root.
TK_SIGSAFE __attribute__((noinline)) static uint32_t
name_method(struct tk_hotspot *vm, const struct symbols *symbols, uint16_t first_line)
{
	struct tk_name_draft draft;
	tk_name_begin(&draft, TK_NAME_JAVA, first_line, 0);
	char *text = (char *)draft.words + sizeof draft.name;
	size_t size =
		lasting_size(text, copy_symbol(vm, symbols->class_name, text, MAX_CLASS_BYTES));
	size_t package_size = 0;
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '/') {
			text[i] = '.';
			package_size = i + 1;
		}
	}
	text[size++] = '.';
	size_t method_size =
		copy_symbol(vm, symbols->method_name, text + size, TK_NAME_PART_BYTES - size);
	if (!method_size)
		return TK_NAME_UNKNOWN;
	draft.name.name_size = (uint16_t)(size + method_size);

	char *file = text + draft.name.name_size;
	for (size_t i = 0; i < package_size; i++)
		file[i] = text[i] == '.' ? '/' : text[i];
	uint64_t index = tk_vm_short(vm, symbols->pool + vm->layout.pool_source_file);
	size = copy_symbol(vm, tk_vm_pool_symbol(vm, symbols->pool, index), file + package_size,
			   TK_NAME_PART_BYTES - package_size);
	draft.name.file_size = (uint16_t)(size ? package_size + size : 0);
	return tk_names_add(vm->runtime.names, &draft);
}

TK_SIGSAFE uint64_t tk_method_frame_key(struct tk_hotspot *vm, uint64_t method, int64_t index,
					unsigned inline_depth)
{
	struct symbols symbols = find_symbols(vm, method);
	uint16_t first_line, line = find_line(vm, symbols.body, index, &first_line);
	return tk_managed_key(name_method(vm, &symbols, first_line), line, inline_depth);
}

TK_SIGSAFE uint32_t tk_java_fixed_name(struct tk_hotspot *vm, enum tk_java_fixed_name name)
{
	static const char *const texts[TK_JAVA_FIXED_NAMES] = {
		[TK_JAVA_INTERPRETER] = "Interpreter",
		[TK_JAVA_CALL_STUB] = "call_stub",
		[TK_JAVA_STUB] = "JVM stub",
		[TK_JAVA_NATIVE_GAP] = "(unwalkable: native frames)",
		[TK_JAVA_UNKNOWN_CODE] = "(unwalkable: unknown code)",
		[TK_JAVA_BAD_INTERPRETED] = "(unwalkable: interpreted frame)",
		[TK_JAVA_BAD_COMPILED] = "(unwalkable: compiled frame)",
		[TK_JAVA_BAD_STUB] = "(unwalkable: stub)",
		[TK_JAVA_DEOPTIMIZING] = "(unwalkable: deoptimising)",
		[TK_JAVA_IN_HEAP] = "(unwalkable: virtual thread's frames in the heap)",
	};
	bool is_stub = name <= TK_JAVA_STUB;
	if (!vm->fixed_names[name])
		vm->fixed_names[name] = tk_names_add_plain(
			vm->runtime.names, is_stub ? TK_NAME_STUB : TK_NAME_SYNTHETIC, texts[name],
			is_stub ? VM_LIBRARY : "");
	return vm->fixed_names[name];
}

TK_SIGSAFE uint32_t tk_stub_name(struct tk_hotspot *vm, const char *name)
{
	return *name ? tk_names_add_plain(vm->runtime.names, TK_NAME_STUB, name, VM_LIBRARY)
		     : tk_java_fixed_name(vm, TK_JAVA_STUB);
}

void tk_stub_add(struct tk_hotspot *vm, const char *name, uint64_t start, uint32_t size)
{
	uint32_t count = vm->stub_count;
	if (count == TK_VM_MAX_STUBS)
		return;
	vm->stubs[count] = (struct tk_named_stub){start, size, tk_stub_name(vm, name)};
	vm->stub_count = count + 1;
}

TK_SIGSAFE uint32_t tk_stub_at(struct tk_hotspot *vm, uint64_t address)
{
	const struct tk_named_stub *end = vm->stubs + vm->stub_count, *best = NULL;
	for (const struct tk_named_stub *stub = vm->stubs; stub < end; stub++)
		if (address - stub->start < stub->size && (!best || stub->size < best->size))
			best = stub;
	return best ? best->name : 0;
}

void tk_java_type_name(const char *type, size_t size, char *out, size_t room)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const primitives[] = {"byte", "char", "double", "float",
						 "int",  "long", "short",  "boolean"};
	size_t dimensions = 0;
	while (dimensions < size && type[dimensions] == '[')
		dimensions++;
	type += dimensions;
	size -= dimensions;
	const char *letter =
		dimensions && size == 1 ? memchr(letters, *type, sizeof letters - 1) : NULL;
	if (letter) {
		type = primitives[letter - letters];
		size = strlen(type);
	} else if (size >= 2 && type[size - 1] == ';') {
		type++;
		size -= 2;
	}
	size = TK_MIN(lasting_size(type, size), room - 1);
	for (size_t i = 0; i < size; i++)
		out[i] = type[i] == '/' ? '.' : type[i];
	out[tk_from_modified_utf8(out, size)] = 0;
	while (dimensions--)
		tk_runtime_append(out, room, "[]");
}

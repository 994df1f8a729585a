// Gives methods and stubs their numbers in the table of names (see runtimes/names.h).
#pragma once

#include "runtimes/hotspot/vm.h"

// The frame key for a bytecode index in a method that is known to be loaded.
uint64_t tk_method_frame_key(struct tk_hotspot *vm, uint64_t method, int64_t index,
			     unsigned inline_depth);

// Where a loaded method's bytecodes are.
struct tk_bytecodes {
	uint64_t start;
	uint64_t size;
};

TK_INLINE struct tk_bytecodes tk_method_bytecodes(struct tk_hotspot *vm, uint64_t method)
{
	uint64_t body = tk_vm_word(vm, method + vm->layout.method_body);
	return (struct tk_bytecodes){body + vm->layout.body_bytes,
				     tk_vm_short(vm, body + vm->layout.body_code_size)};
}

// A number that tells a loaded method from one that had its address before.
uint64_t tk_method_stamp(struct tk_hotspot *vm, uint64_t method);

uint32_t tk_java_fixed_name(struct tk_hotspot *vm, enum tk_java_fixed_name name);

uint32_t tk_stub_name(struct tk_hotspot *vm, const char *name);

// Names one of the stubs that share a blob. One thread at a time may call it.
void tk_stub_add(struct tk_hotspot *vm, const char *name, uint64_t start, uint32_t size);

// The name of such a stub, or 0.
uint32_t tk_stub_at(struct tk_hotspot *vm, uint64_t address);

// Spells a type as source code does: "[Ljava/lang/String;" gives "java.lang.String[]". It also
// takes a class's bare name, such as "java/lang/String". The result is cut to fit.
void tk_java_type_name(const char *type, size_t size, char *out, size_t room);

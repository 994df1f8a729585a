// How Java frames travel: as codes in a module of their own, which point into a table of names.
//
// A name is written once, before the first code that uses it, so a method keeps its name after its
// class is unloaded and after the JVM has died.
#pragma once

#include "wire/records.h"

enum {
	TK_JAVA_MODULE = 0x3ff00,
	TK_JAVA_NAMES_BYTES = 16 << 20,
	TK_JAVA_NAME_ALIGNMENT = 8,
	TK_JAVA_PART_BYTES = 1024, // A longer class, method or file name is cut.
	TK_JAVA_MAX_INLINED = 64,
};

enum tk_jvm_support {
	TK_JVM_NONE,
	TK_JVM_SUPPORTED,
	TK_JVM_NO_TABLES,      // It is not HotSpot.
	TK_JVM_UNKNOWN_TABLES, // Its version is too old or too new.
	TK_JVM_UNKNOWN_CPU,
	TK_JVM_NO_MEMORY,
};

// What a process tells the recorder of its JVM.
struct tk_shared_jvm {
	_Atomic uint32_t support; // Set after the next two.
	uint32_t version;
	uint32_t names_slot; // The table of names takes the place of the slots from this one on.
	_Atomic int32_t main_tid;
};

// What Agent_OnAttach returns.
enum tk_attach_result {
	TK_ATTACH_STARTED,
	TK_ATTACH_BUSY,
	TK_ATTACH_FAILED,
};

// Names that are in no table. All but the first few say why a walk could go no further.
enum tk_java_fixed_name {
	TK_JAVA_NO_NAME,
	TK_JAVA_NO_ROOM,
	TK_JAVA_INTERPRETER,
	TK_JAVA_CALL_STUB,
	TK_JAVA_STUB,
	TK_JAVA_NATIVE_GAP,
	TK_JAVA_UNKNOWN_CODE,
	TK_JAVA_BAD_INTERPRETED,
	TK_JAVA_BAD_COMPILED,
	TK_JAVA_BAD_STUB,
	TK_JAVA_DEOPTIMIZING,
	TK_JAVA_IN_HEAP,
	TK_JAVA_FIXED_NAMES,
};

// A name's number is its offset in the table, in units of TK_JAVA_NAME_ALIGNMENT. The texts are in
// the JVM's modified UTF-8, and follow one another with no terminator.
struct tk_java_name {
	uint16_t class_size; // 0 for a stub of the VM's.
	uint16_t method_size;
	uint16_t file_size;
	uint16_t line; // The method's first.
	char texts[];
};

TK_INLINE uint64_t tk_java_code(uint32_t name, uint16_t line, unsigned inline_depth)
{
	return tk_code_base(TK_JAVA_MODULE) | (uint64_t)name << 22 | (uint64_t)line << 6 |
	       inline_depth;
}

TK_INLINE bool tk_code_is_java(uint64_t code)
{
	return code - tk_code_address(code) == tk_code_base(TK_JAVA_MODULE);
}

TK_INLINE uint32_t tk_java_code_name(uint64_t code)
{
	return (uint32_t)(tk_code_address(code) >> 22);
}

TK_INLINE uint16_t tk_java_code_line(uint64_t code)
{
	return (uint16_t)(code >> 6);
}

TK_INLINE uint16_t tk_java_code_inline_depth(uint64_t code)
{
	return code & (TK_JAVA_MAX_INLINED - 1);
}

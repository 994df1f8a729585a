// The functions that results speak of: the profile's, and those that queries make up.
//
// A function is a number. Those below the profile's count of functions are its tk_func_id. The rest
// stand for a collapsed library, a category, a thread and so on. A number means the same in every
// query on one profile, so a list of them is a stable name for a node.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

enum tk_function_kind {
	TK_FUNCTION_REAL,      // The index is a tk_func_id.
	TK_FUNCTION_NAMESAKES, // Several functions with the name of this tk_func_id, as one.
	TK_FUNCTION_LIBRARY,
	TK_FUNCTION_CATEGORY,
	// The roots that --by adds.
	TK_FUNCTION_THREAD,
	TK_FUNCTION_POOL, // The index is the pool's first thread.
	TK_FUNCTION_PROCESS,
	TK_FUNCTION_EXECUTABLE,    // The index is the first process that runs it.
	TK_FUNCTION_LIBRARY_GROUP, // The index is the first library with its base name.
	TK_FUNCTION_NO_LIBRARY,    // The index is an enum tk_no_library.
	TK_FUNCTION_PACKAGE,       // The index is its first tk_func_id.
	TK_FUNCTION_NO_OBJECT,     // The index is an enum tk_no_object.
	TK_FUNCTION_WAIT_OBJECT,
	TK_FUNCTION_STATE,
	TK_FUNCTION_KINDS,
};

// The groups of code that is in no library.
enum tk_no_library {
	TK_NO_LIBRARY_UNKNOWN,
	TK_NO_LIBRARY_MANAGED,
	TK_NO_LIBRARY_UNSEEN, // "(unsampled)" and the like.
	TK_NO_LIBRARY_KINDS,
};

// The groups of --by wait that are no object.
enum tk_no_object {
	TK_NO_OBJECT_UNKNOWN,
	TK_NO_OBJECT_AWAKE, // Running or ready.
	TK_NO_OBJECT_KINDS,
};

// The texts belong to the profile, and are empty where unknown.
struct tk_function {
	enum tk_function_kind kind;
	uint32_t index;
	const char *name;
	const char *library_name;
	const char *file;
	tk_library_id library;
	uint32_t line;
	uint32_t column;
	uint32_t flags; // Of enum tk_func_flag.
};

uint32_t tk_function_count(const struct tk_profile *profile);
uint32_t tk_function_id(const struct tk_profile *profile, enum tk_function_kind kind,
			uint32_t index);
struct tk_function tk_function(const struct tk_profile *profile, uint32_t function);

// The group of the waits on an object, or of those whose object is not known, for TK_NONE.
uint32_t tk_wait_function(const struct tk_profile *profile, uint32_t object);

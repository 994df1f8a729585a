// Reads Python's objects: strings, dictionaries, attributes and types. Any number may be passed as
// an object. Each function that gives an object gives 0 if there is none.
#pragma once

#include "runtimes/python/python.h"

// The types that are told apart. A subclass counts as its base.
enum tk_python_type {
	TK_PYTHON_OTHER = 1,
	TK_PYTHON_CODE,
	TK_PYTHON_STRING,
	TK_PYTHON_INTEGER,
	TK_PYTHON_FUNCTION,
	TK_PYTHON_METHOD,
	TK_PYTHON_BUILTIN,
	TK_PYTHON_PARTIAL,
	TK_PYTHON_GENERATOR,
	TK_PYTHON_COROUTINE,
	TK_PYTHON_ASYNC_GENERATOR,
	TK_PYTHON_AWAITABLE, // Its first field is the coroutine or generator that it drives.
	TK_PYTHON_TASK,
	TK_PYTHON_TASK_WAKEUP, // Its first field is a task.
	TK_PYTHON_FUTURE,
};

// The word at `index` after an object's header.
TK_INLINE uint64_t tk_python_field(const struct tk_python_reader *reader, uint64_t object,
				   uint64_t index)
{
	return object ? tk_python_word(reader,
				       object + reader->python->layout.object.size + 8 * index)
		      : 0;
}

enum tk_python_type tk_python_classify(const struct tk_python_reader *reader, uint64_t type);
enum tk_python_type tk_python_type_of(const struct tk_python_reader *reader, uint64_t object);

// Appends a string as UTF-8. False if it is not one.
bool tk_python_append_string(const struct tk_python_reader *reader, uint64_t string,
			     struct tk_name_draft *draft, enum tk_name_part part);

// A dictionary's entries, in order of insertion.
struct tk_python_entries {
	uint64_t keys;
	uint64_t values; // 0 if they lie with the keys.
	uint64_t first;  // The address of the first key.
	uint64_t stride;
	uint64_t count; // Some may be empty.
};

bool tk_python_dict_entries(const struct tk_python_reader *reader, uint64_t dict,
			    struct tk_python_entries *out);
uint64_t tk_python_entry_value(const struct tk_python_reader *reader,
			       const struct tk_python_entries *entries, uint64_t index);
// Searches the entries from `start` on.
uint64_t tk_python_entries_find(const struct tk_python_reader *reader,
				const struct tk_python_entries *entries, uint64_t start,
				enum tk_python_key key);

uint64_t tk_python_dict_find(const struct tk_python_reader *reader, uint64_t dict,
			     enum tk_python_key key);
// An attribute in the instance's own dictionary.
uint64_t tk_python_attribute(const struct tk_python_reader *reader, uint64_t object,
			     enum tk_python_key key);

// An item of a tuple, whose length is its first field.
uint64_t tk_python_tuple_item(const struct tk_python_reader *reader, uint64_t tuple,
			      uint64_t index);

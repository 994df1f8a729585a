// Where one build of HotSpot keeps what a walk reads, as its exported VMStructs tables tell.
#pragma once

#include <stdint.h>

// The value of a member that this JDK version does not have.
#define TK_ABSENT UINT64_MAX

// Offsets of fields, unless they say otherwise.
struct tk_hotspot_layout {
	uint64_t version; // The number itself, such as 17.

	// The addresses of static fields.
	uint64_t version_at;
	uint64_t heaps_at;
	uint64_t code_low_at;
	uint64_t code_high_at;
	uint64_t interpreter_at;
	uint64_t call_stub_return_at;
	uint64_t threads_at;
	uint64_t flags_at;
	uint64_t flag_count_at;

	uint64_t array_length, array_items;
	uint64_t heap_memory, heap_segments, heap_log2_segment;
	uint64_t space_low, space_high;
	uint64_t block_used, block_bytes;
	uint64_t queue_start, queue_limit, queue_end;

	uint64_t blob_name, blob_size, blob_header_size, blob_frame_words, blob_frame_complete;
	uint64_t blob_code; // A pointer, up to JDK 21.
	uint64_t blob_code_offset, blob_mutable_data, blob_relocation_size;

	uint64_t nmethod_bytes, nmethod_method, nmethod_state, nmethod_id, nmethod_original_pc;
	uint64_t nmethod_places;
	// Up to JDK 21.
	uint64_t nmethod_places_end, nmethod_scopes, nmethod_metadata;
	uint64_t nmethod_deopt[2];
	// From JDK 25.
	uint64_t nmethod_immutable_data, nmethod_immutable_size, nmethod_scopes_offset;
	uint64_t nmethod_deopt_offset[2];
	uint64_t place_bytes, place_pc, place_scope;

	uint64_t method_body;
	uint64_t body_bytes, body_pool, body_flags, body_code_size, body_name;
	uint64_t pool_bytes, pool_length, pool_class, pool_source_file;
	uint64_t class_name;
	uint64_t symbol_length, symbol_text;

	uint64_t thread_anchor, thread_system, thread_stack_base, thread_stack_size;
	uint64_t system_thread_id;
	uint64_t anchor_sp, anchor_pc, anchor_fp, wrapper_anchor;
	uint64_t list_length, list_threads;
	uint64_t flag_bytes, flag_name, flag_value, flag_origin;

	// The rest may be absent.
	uint64_t counters_at, counters_first, counters_count;
	uint64_t counter_bytes, counter_name, counter_value;
	uint64_t object_class_at, heap_at, oop_base_at, oop_shift_at, class_base_at, class_shift_at;
	uint64_t class_size, class_loader, class_next, class_pool, class_methods, class_fields;
	uint64_t loader_classes;
	uint64_t thread_bytes, thread_object, thread_virtual_object, thread_entering,
		thread_waiting;
	uint64_t heap_is_collecting, heap_collections;
};

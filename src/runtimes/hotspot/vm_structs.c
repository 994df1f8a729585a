// Reads the tables in which HotSpot describes its own structures.
#include "runtimes/hotspot/vm_structs.h"

#include <string.h>

#include "runtimes/hotspot/cpu.h"

enum {
	MAX_ENTRIES = 8192,
	NAME_BYTES = 80,
};

// What a member is needed for. OLD is the layout of compiled methods up to JDK 21, and NEW is that
// from JDK 25.
enum need {
	OLD = 1,
	NEW = 2,
	ALL = OLD | NEW,
	// Members that only one optional feature needs.
	OBJECTS = 4, // Reading the heap.
	LOOM = 8,    // Virtual threads.
	CAUSES = 16, // The causes of collections.
	LOCKS = 32,  // What a thread waits for.
};

// A row with no field gives the type's size. A field that moved between JDK versions has a row for
// each of its names.
struct row {
	const char *type;
	const char *field;
	size_t member;
	enum need need;
};

#define ROW(type, field, member, need)                                          \
	{                                                                       \
#type, #field, offsetof(struct tk_hotspot_layout, member), need \
	}

static const struct row rows[] = {
	ROW(Abstract_VM_Version, _vm_major_version, version_at, ALL),
	ROW(CodeCache, _heaps, heaps_at, ALL),
	ROW(CodeCache, _low_bound, code_low_at, ALL),
	ROW(CodeCache, _high_bound, code_high_at, ALL),
	ROW(AbstractInterpreter, _code, interpreter_at, ALL),
	ROW(StubRoutines, _call_stub_return_address, call_stub_return_at, ALL),
	ROW(ThreadsSMRSupport, _java_thread_list, threads_at, ALL),
	ROW(JVMFlag, flags, flags_at, ALL),
	ROW(JVMFlag, numFlags, flag_count_at, ALL),

	ROW(GrowableArrayBase, _len, array_length, ALL),
	ROW(GrowableArray<int>, _data, array_items, ALL),
	ROW(CodeHeap, _memory, heap_memory, ALL),
	ROW(CodeHeap, _segmap, heap_segments, ALL),
	ROW(CodeHeap, _log2_segment_size, heap_log2_segment, ALL),
	ROW(VirtualSpace, _low, space_low, ALL),
	ROW(VirtualSpace, _high, space_high, ALL),
	ROW(HeapBlock::Header, _used, block_used, ALL),
	ROW(HeapBlock, , block_bytes, ALL),
	ROW(StubQueue, _stub_buffer, queue_start, ALL),
	ROW(StubQueue, _buffer_limit, queue_limit, ALL),
	ROW(StubQueue, _queue_end, queue_end, ALL),

	ROW(CodeBlob, _name, blob_name, ALL),
	ROW(CodeBlob, _size, blob_size, ALL),
	ROW(CodeBlob, _header_size, blob_header_size, ALL),
	ROW(CodeBlob, _frame_size, blob_frame_words, ALL),
	ROW(CodeBlob, _frame_complete_offset, blob_frame_complete, ALL),
	ROW(CodeBlob, _code_begin, blob_code, OLD),
	ROW(CodeBlob, _code_offset, blob_code_offset, NEW),
	ROW(CodeBlob, _mutable_data, blob_mutable_data, NEW),
	ROW(CodeBlob, _relocation_size, blob_relocation_size, NEW),

	ROW(nmethod, , nmethod_bytes, ALL),
	ROW(nmethod, _method, nmethod_method, ALL),
	ROW(CompiledMethod, _method, nmethod_method, ALL),
	ROW(nmethod, _state, nmethod_state, ALL),
	ROW(nmethod, _compile_id, nmethod_id, ALL),
	ROW(nmethod, _orig_pc_offset, nmethod_original_pc, ALL),
	ROW(nmethod, _scopes_pcs_offset, nmethod_places, ALL),
	ROW(nmethod, _dependencies_offset, nmethod_places_end, OLD),
	ROW(nmethod, _metadata_offset, nmethod_metadata, OLD),
	ROW(CompiledMethod, _scopes_data_begin, nmethod_scopes, OLD),
	ROW(CompiledMethod, _deopt_handler_begin, nmethod_deopt[0], OLD),
	ROW(CompiledMethod, _deopt_mh_handler_begin, nmethod_deopt[1], OLD),
	ROW(nmethod, _immutable_data, nmethod_immutable_data, NEW),
	ROW(nmethod, _immutable_data_size, nmethod_immutable_size, NEW),
	ROW(nmethod, _scopes_data_offset, nmethod_scopes_offset, NEW),
	ROW(nmethod, _deopt_handler_offset, nmethod_deopt_offset[0], NEW),
	ROW(nmethod, _deopt_mh_handler_offset, nmethod_deopt_offset[1], NEW),
	ROW(PcDesc, , place_bytes, ALL),
	ROW(PcDesc, _pc_offset, place_pc, ALL),
	ROW(PcDesc, _scope_decode_offset, place_scope, ALL),

	ROW(Method, _constMethod, method_body, ALL),
	ROW(ConstMethod, , body_bytes, ALL),
	ROW(ConstMethod, _constants, body_pool, ALL),
	ROW(ConstMethod, _flags, body_flags, ALL),
	ROW(ConstMethod, _flags._flags, body_flags, ALL),
	ROW(ConstMethod, _code_size, body_code_size, ALL),
	ROW(ConstMethod, _name_index, body_name, ALL),
	ROW(ConstantPool, , pool_bytes, ALL),
	ROW(ConstantPool, _length, pool_length, ALL),
	ROW(ConstantPool, _pool_holder, pool_class, ALL),
	ROW(ConstantPool, _source_file_name_index, pool_source_file, ALL),
	ROW(Klass, _name, class_name, ALL),
	ROW(Symbol, _length, symbol_length, ALL),
	ROW(Symbol, _body, symbol_text, ALL),

	ROW(JavaThread, _anchor, thread_anchor, ALL),
	ROW(JavaThread, _osthread, thread_system, ALL),
	ROW(Thread, _osthread, thread_system, ALL),
	ROW(JavaThread, _stack_base, thread_stack_base, ALL),
	ROW(JavaThread, _stack_size, thread_stack_size, ALL),
	ROW(OSThread, _thread_id, system_thread_id, ALL),
	ROW(JavaFrameAnchor, _last_Java_sp, anchor_sp, ALL),
	ROW(JavaFrameAnchor, _last_Java_pc, anchor_pc, ALL),
	ROW(JavaFrameAnchor, _last_Java_fp, anchor_fp, ALL),
	ROW(JavaCallWrapper, _anchor, wrapper_anchor, ALL),
	ROW(ThreadsList, _length, list_length, ALL),
	ROW(ThreadsList, _threads, list_threads, ALL),
	ROW(JVMFlag, , flag_bytes, ALL),
	ROW(JVMFlag, _name, flag_name, ALL),
	ROW(JVMFlag, _addr, flag_value, ALL),
	ROW(JVMFlag, _flags, flag_origin, ALL),

	ROW(PerfMemory, _prologue, counters_at, CAUSES),
	ROW(PerfDataPrologue, entry_offset, counters_first, CAUSES),
	ROW(PerfDataPrologue, num_entries, counters_count, CAUSES),
	ROW(PerfDataEntry, entry_length, counter_bytes, CAUSES),
	ROW(PerfDataEntry, name_offset, counter_name, CAUSES),
	ROW(PerfDataEntry, data_offset, counter_value, CAUSES),

	{"vmClasses", "_klasses[static_cast<int>(vmClassID::Object_klass_knum)]",
	 offsetof(struct tk_hotspot_layout, object_class_at), LOOM},
	ROW(Universe, _collectedHeap, heap_at, OBJECTS | CAUSES),
	ROW(CollectedHeap, _is_gc_active, heap_is_collecting, OBJECTS),
	ROW(CollectedHeap, _is_stw_gc_active, heap_is_collecting, OBJECTS),
	ROW(CollectedHeap, _total_collections, heap_collections, OBJECTS | CAUSES),
	ROW(CompressedOops, _narrow_oop._base, oop_base_at, OBJECTS),
	ROW(CompressedOops, _base, oop_base_at, OBJECTS),
	ROW(CompressedOops, _narrow_oop._shift, oop_shift_at, OBJECTS),
	ROW(CompressedOops, _shift, oop_shift_at, OBJECTS),
	ROW(CompressedKlassPointers, _narrow_klass._base, class_base_at, OBJECTS),
	ROW(CompressedKlassPointers, _base, class_base_at, OBJECTS),
	ROW(CompressedKlassPointers, _narrow_klass._shift, class_shift_at, OBJECTS),
	ROW(CompressedKlassPointers, _shift, class_shift_at, OBJECTS),
	ROW(Klass, _layout_helper, class_size, LOOM),
	ROW(Klass, _class_loader_data, class_loader, LOOM),
	ROW(Klass, _next_link, class_next, LOOM),
	ROW(InstanceKlass, _constants, class_pool, LOOM),
	ROW(InstanceKlass, _methods, class_methods, LOOM),
	ROW(InstanceKlass, _fieldinfo_stream, class_fields, LOOM),
	ROW(ClassLoaderData, _klasses, loader_classes, LOOM),
	ROW(JavaThread, _vthread, thread_virtual_object, LOOM),
	ROW(JavaThread, , thread_bytes, LOCKS),
	ROW(JavaThread, _threadObj, thread_object, LOCKS),
	ROW(JavaThread, _current_pending_monitor, thread_entering, LOCKS),
	ROW(JavaThread, _current_waiting_monitor, thread_waiting, LOCKS),
};

// One of the exported arrays: where it is, and where an entry has each of its parts.
struct table {
	uint64_t first;
	uint64_t stride;
	uint64_t type;
	uint64_t field; // TK_ABSENT in the table of types.
	uint64_t is_static;
	uint64_t value;
	uint64_t address;
};

struct exports {
	struct tk_hotspot *vm;
	bool missing;
};

static uint64_t exported(struct exports *exports, const char *symbol)
{
	uint64_t address = tk_runtime_symbol(&exports->vm->runtime, symbol);
	exports->missing |= !address;
	return address ? tk_vm_word(exports->vm, address) : 0;
}

static uint64_t *member_of(struct tk_hotspot *vm, const struct row *row)
{
	return (uint64_t *)((char *)&vm->layout + row->member);
}

static void read_table(struct tk_hotspot *vm, const struct table *table)
{
	uint64_t entry = table->first;
	for (int i = 0; i < MAX_ENTRIES && tk_vm_word(vm, entry + table->type); i++) {
		char type[NAME_BYTES], field[NAME_BYTES] = "";
		bool is_field = table->field != TK_ABSENT;
		tk_vm_text(vm, tk_vm_word(vm, entry + table->type), type, sizeof type);
		if (is_field)
			tk_vm_text(vm, tk_vm_word(vm, entry + table->field), field, sizeof field);
		bool is_static = is_field && tk_vm_int(vm, entry + table->is_static);
		for (const struct row *row = rows; row < rows + TK_COUNT(rows); row++)
			if (*row->type == *type && !strcmp(row->type, type) &&
			    !strcmp(row->field, field))
				*member_of(vm, row) = tk_vm_word(
					vm, entry + (is_static ? table->address : table->value));
		entry += table->stride;
	}
}

static bool has_all(struct tk_hotspot *vm, enum need need)
{
	for (const struct row *row = rows; row < rows + TK_COUNT(rows); row++)
		if ((row->need & need) && *member_of(vm, row) == TK_ABSENT)
			return false;
	return true;
}

static enum tk_runtime_state refuse(struct tk_hotspot *vm, const char *problem)
{
	tk_runtime_append(vm->runtime.problem, sizeof vm->runtime.problem, problem);
	return TK_RUNTIME_UNSUPPORTED;
}

enum tk_runtime_state tk_hotspot_read_layout(struct tk_hotspot *vm)
{
	struct exports exports = {vm};
	struct table fields = {
		.first = exported(&exports, "gHotSpotVMStructs"),
		.stride = exported(&exports, "gHotSpotVMStructEntryArrayStride"),
		.type = exported(&exports, "gHotSpotVMStructEntryTypeNameOffset"),
		.field = exported(&exports, "gHotSpotVMStructEntryFieldNameOffset"),
		.is_static = exported(&exports, "gHotSpotVMStructEntryIsStaticOffset"),
		.value = exported(&exports, "gHotSpotVMStructEntryOffsetOffset"),
		.address = exported(&exports, "gHotSpotVMStructEntryAddressOffset"),
	};
	struct table types = {
		.first = exported(&exports, "gHotSpotVMTypes"),
		.stride = exported(&exports, "gHotSpotVMTypeEntryArrayStride"),
		.type = exported(&exports, "gHotSpotVMTypeEntryTypeNameOffset"),
		.field = TK_ABSENT,
		.value = exported(&exports, "gHotSpotVMTypeEntrySizeOffset"),
	};
	struct tk_hotspot_layout *layout = &vm->layout;
	memset(layout, 0xff, sizeof *layout);
	layout->version = 0;
	if (exports.missing || !fields.first || !types.first)
		return vm->is_own ? refuse(vm, "it is not HotSpot") : TK_RUNTIME_LATER;

	read_table(vm, &fields);
	read_table(vm, &types);
	if (layout->version_at != TK_ABSENT)
		layout->version = (uint32_t)tk_vm_int(vm, layout->version_at);
	// Another version may keep a field's name and change its meaning, and a wrong read would
	// crash the JVM.
	bool tested = layout->version == 17 || layout->version == 21 || layout->version == 25;
	bool complete =
		has_all(vm, layout->blob_code == TK_ABSENT ? NEW : OLD) && layout->place_bytes;
	vm->describes_continuations = has_all(vm, OBJECTS | LOOM);
	vm->describes_locks = has_all(vm, OBJECTS | LOCKS);
	vm->describes_counters = has_all(vm, CAUSES);
	// The recorder may get here before libjvm's constructors have filled in the tables.
	if (!vm->is_own && (!layout->version || (tested && !complete)))
		return TK_RUNTIME_LATER;
	tk_runtime_append_number(vm->runtime.version, sizeof vm->runtime.version, layout->version);
	if (!tested || !complete)
		return refuse(vm, "its tables are not those of JDK 17, 21 or 25");
	return tk_java_cpu_is_known() ? TK_RUNTIME_READY
				      : refuse(vm, "tokay reads them only on x86-64");
}

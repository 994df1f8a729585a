// Turns a pc or a bytecode address into its methods, inlined ones included, and their lines.
#include "runtimes/hotspot/sites.h"

#include "base/hash.h"
#include "runtimes/hotspot/methods.h"

// A compiled method's debug information.
struct debug_info {
	uint64_t places; // HotSpot's PcDescs, in order of address.
	uint64_t place_count;
	uint64_t scopes;
	uint64_t scopes_size;
	uint64_t metadata;
	uint64_t deopt_handlers[2];
};

TK_INLINE uint64_t offset_at(struct tk_hotspot *vm, uint64_t base, uint64_t field)
{
	return base + (uint64_t)(int64_t)tk_vm_int(vm, field);
}

TK_SIGSAFE static void find_debug_info(struct tk_hotspot *vm, const struct tk_blob *blob,
				       struct debug_info *out)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t nmethod = blob->address, places_end, scopes_end;
	bool old = layout->blob_code != TK_ABSENT;
	if (old) {
		out->places = scopes_end = offset_at(vm, nmethod, nmethod + layout->nmethod_places);
		places_end = TK_MIN(offset_at(vm, nmethod, nmethod + layout->nmethod_places_end),
				    blob->end);
		out->scopes = tk_vm_word(vm, nmethod + layout->nmethod_scopes);
		out->metadata = offset_at(vm, nmethod, nmethod + layout->nmethod_metadata);
	} else {
		uint64_t data = tk_vm_word(vm, nmethod + layout->nmethod_immutable_data);
		out->places = offset_at(vm, data, nmethod + layout->nmethod_places);
		out->scopes = places_end =
			offset_at(vm, data, nmethod + layout->nmethod_scopes_offset);
		scopes_end = offset_at(vm, data, nmethod + layout->nmethod_immutable_size);
		out->metadata = offset_at(vm, tk_vm_word(vm, nmethod + layout->blob_mutable_data),
					  nmethod + layout->blob_relocation_size);
	}
	out->place_count =
		places_end > out->places ? (places_end - out->places) / layout->place_bytes : 0;
	out->scopes_size = scopes_end > out->scopes ? scopes_end - out->scopes : 0;
	for (unsigned i = 0; i < TK_COUNT(out->deopt_handlers); i++)
		out->deopt_handlers[i] =
			old ? tk_vm_word(vm, nmethod + layout->nmethod_deopt[i])
			    : offset_at(vm, nmethod, nmethod + layout->nmethod_deopt_offset[i]);
}

// A PcDesc describes the instructions that end at its pc. Returns the first PcDesc at or after
// `offset`, or 0.
TK_SIGSAFE static uint64_t find_place(struct tk_hotspot *vm, const struct debug_info *info,
				      int64_t offset)
{
	uint64_t low = 0, high = info->place_count, bytes = vm->layout.place_bytes;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (tk_vm_int(vm, info->places + middle * bytes + vm->layout.place_pc) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < info->place_count ? info->places + low * bytes : 0;
}

// Each scope names the one that it is inlined into, its method, and its bytecode index plus one.
TK_SIGSAFE static void read_scopes(struct tk_hotspot *vm, const struct debug_info *info,
				   uint32_t scope, struct tk_site *out)
{
	while (scope && scope < info->scopes_size && out->count < TK_MAX_INLINED) {
		uint64_t at = info->scopes + scope;
		scope = tk_vm_compressed(vm, &at);
		uint64_t number = tk_vm_compressed(vm, &at);
		int64_t index = (int64_t)tk_vm_compressed(vm, &at) - 1;
		uint64_t method = number ? tk_vm_word(vm, info->metadata + 8 * (number - 1)) : 0;
		if (method)
			out->frame_keys[out->count++] = tk_method_frame_key(vm, method, index, 0);
	}
	for (uint32_t i = 0; i < out->count; i++)
		out->frame_keys[i] += out->count - 1 - i;
}

TK_SIGSAFE static void describe_compiled(struct tk_hotspot *vm, const struct tk_blob *blob,
					 uint64_t pc, struct tk_site *out)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	struct debug_info info;
	find_debug_info(vm, blob, &info);
	int64_t offset = (int64_t)(pc - blob->code);
	uint64_t place = pc < blob->frame_complete ? 0 : find_place(vm, &info, offset);
	bool described = place && tk_vm_int(vm, place + layout->place_pc) == offset;
	// A native method's wrapper has no PcDescs, and the same frame size at every call.
	out->kind = described || !info.place_count ? TK_SITE_CALL : TK_SITE_COMPILED;
	if (place)
		read_scopes(vm, &info, (uint32_t)tk_vm_int(vm, place + layout->place_scope), out);
	if (!out->count)
		out->frame_keys[out->count++] = tk_method_frame_key(
			vm, tk_vm_word(vm, blob->address + layout->nmethod_method), -1, 0);

	if (info.place_count && (pc == info.deopt_handlers[0] || pc == info.deopt_handlers[1])) {
		out->kind = TK_SITE_DEOPTIMIZED;
		out->frame_bytes =
			(uint32_t)tk_vm_int(vm, blob->address + layout->nmethod_original_pc);
	}
}

struct identity {
	uint64_t owner;
	uint64_t stamp;
	uint64_t epoch;
};

TK_INLINE bool recall(struct tk_hotspot *vm, uint64_t key, struct identity *identity,
		      struct tk_site *out)
{
	out->slot = (uint16_t)(tk_hash_u64(key) % TK_VM_CACHED_SITES);
	const volatile struct tk_cached_site *entry = &vm->sites[out->slot];
	uint32_t sequence = atomic_load_explicit(&entry->sequence, memory_order_acquire);
	if (entry->key != key || sequence % 2)
		return false;
	*identity = (struct identity){entry->owner, entry->stamp, entry->epoch};
	out->kind = entry->kind;
	out->frame_bytes = 8 * (uint64_t)entry->frame_words;
	out->count = entry->count;
	for (uint32_t i = 0; i < out->count; i++)
		out->frame_keys[i] = entry->frame_keys[i];
	atomic_thread_fence(memory_order_acquire);
	return atomic_load_explicit(&entry->sequence, memory_order_relaxed) == sequence;
}

// `site` has its slot from `recall`.
TK_SIGSAFE static void remember(struct tk_hotspot *vm, uint64_t key, struct identity identity,
				const struct tk_site *site)
{
	struct tk_cached_site *entry = &vm->sites[site->slot];
	uint32_t sequence = atomic_load_explicit(&entry->sequence, memory_order_relaxed);
	if (site->count > TK_VM_CACHED_FRAMES || sequence % 2 ||
	    !atomic_compare_exchange_strong(&entry->sequence, &sequence, sequence + 1))
		return;
	entry->key = key;
	entry->owner = identity.owner;
	entry->stamp = identity.stamp;
	entry->epoch = identity.epoch;
	entry->kind = (uint8_t)site->kind;
	entry->frame_words = (uint16_t)(site->frame_bytes / 8);
	entry->count = (uint8_t)site->count;
	for (uint32_t i = 0; i < site->count; i++)
		entry->frame_keys[i] = site->frame_keys[i];
	atomic_store_explicit(&entry->sequence, sequence + 2, memory_order_release);
}

// A stub's stamp includes the number of named stubs, since it may get a better name later.
TK_INLINE uint64_t code_stamp(struct tk_hotspot *vm, uint64_t blob, enum tk_site_kind kind)
{
	return tk_blob_stamp(vm, blob) +
	       (kind == TK_SITE_STUB ? (uint64_t)vm->stub_count << 40 : 0);
}

TK_SIGSAFE __attribute__((noinline)) static bool describe(struct tk_hotspot *vm, uint64_t pc,
							  struct tk_site *out)
{
	struct tk_blob blob;
	if (!tk_blob_find(vm, pc, &blob))
		return false;
	// Take the stamp first: a guessed pc may be in code that is replaced as it is read.
	uint64_t stamp = code_stamp(vm, blob.address,
				    blob.kind == TK_BLOB_METHOD ? TK_SITE_COMPILED : TK_SITE_STUB);
	out->frame_bytes = blob.frame_bytes;
	out->count = 0;
	if (blob.kind == TK_BLOB_METHOD) {
		describe_compiled(vm, &blob, pc, out);
	} else {
		bool shared = blob.kind == TK_BLOB_ROUTINES || blob.kind == TK_BLOB_CONTINUATION;
		uint32_t name = shared ? tk_stub_at(vm, pc) : 0;
		out->kind = TK_SITE_STUB;
		out->frame_keys[out->count++] =
			tk_managed_key(name ? name : tk_stub_name(vm, blob.name), 0, 0);
	}
	remember(vm, pc, (struct identity){.owner = blob.address, .stamp = stamp}, out);
	return true;
}

TK_SIGSAFE bool tk_site_in_code(struct tk_hotspot *vm, uint64_t pc, struct tk_site *out)
{
	struct identity identity;
	return tk_vm_is_code(vm, pc) &&
	       ((recall(vm, pc, &identity, out) && out->kind != TK_SITE_INTERPRETED &&
		 identity.stamp == code_stamp(vm, identity.owner, out->kind)) ||
		describe(vm, pc, out));
}

TK_SIGSAFE bool tk_site_of_frame(struct tk_hotspot *vm, struct tk_stack_reader *stack,
				 const struct tk_frame_regs *frame, struct tk_site *out)
{
	uint64_t original;
	if (!tk_site_in_code(vm, frame->pc, out))
		return false;
	return out->kind != TK_SITE_DEOPTIMIZED ||
	       (tk_stack_read(stack, frame->sp + out->frame_bytes, &original) &&
		tk_site_in_code(vm, original, out) && out->kind == TK_SITE_CALL);
}

TK_SIGSAFE void tk_site_in_method(struct tk_hotspot *vm, uint64_t method, uint64_t mirror,
				  uint64_t bytecode, struct tk_site *out)
{
	// A native method has no bytecode. The top bit keeps the key apart from any pc.
	uint64_t key = (bytecode ? bytecode : method) | UINT64_C(1) << 63;
	struct identity identity = {0};
	bool known = recall(vm, key, &identity, out) && identity.owner == method;
	// Redefining a class frees its old methods with no collection, and another class may get
	// their addresses. It has another mirror, so the mirror is hashed into the epoch.
	uint64_t epoch = vm->epoch;
	epoch = epoch ? tk_hash_add(tk_hash_u64(epoch), mirror) : 0;
	if (known && epoch && identity.epoch == epoch)
		return;
	uint64_t stamp = tk_method_stamp(vm, method);
	known = known && identity.stamp == stamp;
	if (!known) {
		struct tk_bytecodes bytecodes = tk_method_bytecodes(vm, method);
		uint64_t index = bytecode - bytecodes.start;
		out->kind = TK_SITE_INTERPRETED;
		out->frame_bytes = 0;
		out->count = 1;
		out->frame_keys[0] = tk_method_frame_key(
			vm, method, index < bytecodes.size ? (int64_t)index : -1, 0);
	}
	if (!known || epoch)
		remember(vm, key, (struct identity){method, stamp, epoch}, out);
}

TK_SIGSAFE void tk_site_trail_restart(struct tk_hotspot *vm, struct tk_site_trail *trail)
{
	uint16_t count = trail->count;
	trail->count = 0;
	for (uint16_t i = 0; i < count; i++)
		__builtin_prefetch(&vm->sites[trail->slots[i]]);
	for (uint16_t i = 0; vm->is_own && i < count; i++) {
		const volatile struct tk_cached_site *entry = &vm->sites[trail->slots[i]];
		if (entry->kind == TK_SITE_INTERPRETED)
			continue;
		__builtin_prefetch((const void *)(entry->frame_keys + entry->count - 1));
		tk_blob_prefetch_stamp(vm, entry->owner);
	}
}

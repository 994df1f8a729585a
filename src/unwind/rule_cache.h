// A rule is a row of an unwind table packed in one word, as nearly every row can be. This file has
// that encoding, and a lock-free cache of rules.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

enum tk_rule_kind {
	TK_RULE_NONE,
	TK_RULE_FROM_SP, // The CFA counts from the stack pointer.
	TK_RULE_FROM_FP,
	TK_RULE_OUTERMOST,
	TK_RULE_NO_TABLE, // No table, and none could be inferred: try the frame pointer.
};

// Slots count in words down from the CFA. A frame pointer's slot of 0 means that it is unchanged.
enum {
	TK_RULE_MAX_SLOT = 0xfff
};

TK_INLINE uint64_t tk_rule(enum tk_rule_kind kind, uint32_t cfa_offset, uint64_t pc_slot,
			   uint64_t fp_slot)
{
	return cfa_offset | pc_slot << 32 | fp_slot << 44 | (uint64_t)kind << 56;
}

TK_INLINE enum tk_rule_kind tk_rule_kind(uint64_t rule)
{
	return (enum tk_rule_kind)(rule >> 56);
}

TK_INLINE uint64_t tk_rule_cfa_offset(uint64_t rule)
{
	return (uint32_t)rule;
}

TK_INLINE uint64_t tk_rule_pc_slot(uint64_t rule)
{
	return rule >> 32 & TK_RULE_MAX_SLOT;
}

TK_INLINE uint64_t tk_rule_fp_slot(uint64_t rule)
{
	return rule >> 44 & TK_RULE_MAX_SLOT;
}

// Rules by frame key. Zeroed, it is empty. Any number of threads and handlers may use one at once.
//
// The cache is two-way set-associative, with the newer entry first. An entry is a rule and a seal,
// which is a hash of the key and that rule. So words from two different writes fail the check.
struct tk_rule_cache {
	_Atomic uint64_t words[16384];
};

// A return address and an interrupted instruction with one frame key are unwound differently, so
// they have different cache keys.
TK_INLINE uint64_t tk_rule_key(uint64_t frame_key, bool after_call)
{
	return after_call ? frame_key : ~frame_key;
}

TK_INLINE _Atomic uint64_t *tk_rule_set(struct tk_rule_cache *cache, uint64_t key)
{
	// The low bits of addresses are spread evenly, and a hash would lengthen every step.
	return &cache->words[4 * key % TK_COUNT(cache->words)];
}

TK_INLINE uint64_t tk_rule_seal(uint64_t key, uint64_t rule)
{
	return key ^ (rule ^ rule >> 31) * UINT64_C(0xd6e8feb86659fd93);
}

// The key's rule, or 0.
TK_INLINE uint64_t tk_rule_cache_get(struct tk_rule_cache *cache, uint64_t key)
{
	_Atomic uint64_t *set = tk_rule_set(cache, key);
	for (unsigned i = 0; i < 4; i += 2) {
		uint64_t rule = atomic_load_explicit(&set[i], memory_order_relaxed);
		uint64_t seal = atomic_load_explicit(&set[i + 1], memory_order_relaxed);
		if (TK_LIKELY(seal == tk_rule_seal(key, rule)))
			return rule;
	}
	return 0;
}

TK_INLINE void tk_rule_cache_put(struct tk_rule_cache *cache, uint64_t key, uint64_t rule)
{
	_Atomic uint64_t *set = tk_rule_set(cache, key);
	for (unsigned i = 0; i < 2; i++) {
		uint64_t newer = atomic_load_explicit(&set[i], memory_order_relaxed);
		atomic_store_explicit(&set[i + 2], newer, memory_order_relaxed);
	}
	atomic_store_explicit(&set[0], rule, memory_order_relaxed);
	atomic_store_explicit(&set[1], tk_rule_seal(key, rule), memory_order_relaxed);
}

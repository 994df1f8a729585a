// Works out what a seccomp filter can do to a system call, whatever its arguments.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

#include "wire/agent_calls.h"

// What is known of the filter's accumulator as it reaches one instruction.
struct tk_filter_state {
	uint32_t value;
	enum {
		TK_FILTER_UNREACHED,
		TK_FILTER_KNOWN,
		TK_FILTER_UNKNOWN
	} kind;
};

// `states` has room for each of the filter's instructions. `architecture` is an AUDIT_ARCH value.
enum tk_verdict tk_filter_verdict(const struct sock_fprog *filter, uint32_t architecture,
				  uint32_t number, struct tk_filter_state *states);

// Whether its answer can depend on which instruction makes the call.
bool tk_filter_reads_address(const struct sock_fprog *filter);

// The function list: what each function costs, by itself and with all that it calls.
#pragma once

#include "analysis/result.h"

struct tk_cost {
	uint32_t function;
	uint8_t category;
	double total; // A sample counts once, however often the function recurs in it.
	double self;
};

// Release it with free(costs.items).
typedef TK_ARRAY(struct tk_cost) tk_costs;

enum tk_cost_order {
	TK_ORDER_SELF,
	TK_ORDER_TOTAL,
};

// Every function of the result's stacks, heaviest first. --invert changes nothing.
tk_costs tk_result_costs(const struct tk_result *result, enum tk_cost_order order);
// The same in no order, with each function under the number below `count` that `numbers` gives it.
tk_costs tk_result_costs_as(const struct tk_result *result, const uint32_t *numbers,
			    uint32_t count);

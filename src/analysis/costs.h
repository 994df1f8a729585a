// The function list: what each function costs, by itself and with all that it calls.
#pragma once

#include "analysis/result.h"

struct tk_cost {
	uint32_t function;
	uint8_t category; // The one with the most weight among its outermost calls.
	double total;     // A sample counts once, however often the function recurs in it.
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

// One function's entry in that list, in much less time than the list takes. A function that stands
// for several of one name has their joint cost. False if no sample has the function.
bool tk_result_cost_of(const struct tk_result *result, uint32_t function, struct tk_cost *out);
// The first `count` entries in TK_ORDER_SELF, less any with no self cost. This is quick too.
tk_costs tk_result_hottest(const struct tk_result *result, size_t count);

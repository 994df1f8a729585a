// The transforms. A stack is written outermost first, and F is any of the flagged functions.
#pragma once

#include "analysis/transforms/stage.h"

// Refuses a query whose transforms name more functions than can be looked up quickly.
TK_MUST_USE struct tokay_error *tk_check_name_limits(const struct tk_profile *profile,
						     const struct tk_query *query);

TK_MUST_USE struct tokay_error *tk_stage_transform(struct tk_stage *stage,
						   const struct tk_transform *transform);

void tk_focus(struct tk_stage *stage, const bool *functions);         // A F B F: F B F
void tk_focus_callers(struct tk_stage *stage, const bool *functions); // A F B F: A F
void tk_focus_self(struct tk_stage *stage, const bool *functions);    // A F: F
void tk_merge(struct tk_stage *stage, const bool *functions);         // A F B F: A B
void tk_drop(struct tk_stage *stage, const bool *functions);
void tk_keep_innermost(struct tk_stage *stage, const bool *functions);
void tk_collapse(struct tk_stage *stage, const bool *functions);           // A F B F: A F
void tk_collapse_recursion(struct tk_stage *stage, const bool *functions); // A F B F C: A F C
void tk_collapse_direct_recursion(struct tk_stage *stage, const bool *functions);

// Cuts off the next name of a PATH, and undoes its escapes. `*rest` is NULL after the last.
char *tk_path_next_name(char **rest);
TK_MUST_USE struct tokay_error *tk_focus_subtree(struct tk_stage *stage, const char *text);
TK_MUST_USE struct tokay_error *tk_focus_inverted(struct tk_stage *stage, const char *text);
TK_MUST_USE struct tokay_error *tk_merge_node(struct tk_stage *stage, const char *text);
TK_MUST_USE struct tokay_error *tk_focus_category(struct tk_stage *stage, const char *name);
TK_MUST_USE struct tokay_error *tk_collapse_library(struct tk_stage *stage, const char *name);

void tk_collapse_cycles(struct tk_stage *stage);
void tk_hide_platform(struct tk_stage *stage);
void tk_fold_runtime(struct tk_stage *stage);
void tk_fold_inlined(struct tk_stage *stage);
void tk_search(struct tk_stage *stage, const char *text);

// Gives flagged functions of one name the same number, which it flags too.
void tk_join_namesakes(struct tk_stage *stage, bool *functions);

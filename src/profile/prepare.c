// The steps between a finished profile and one that reports can use.
#include "profile/prepare.h"

#include "profile/categories.h"
#include "profile/culprits.h"
#include "profile/packages.h"
#include "profile/pools.h"
#include "profile/process_labels.h"
#include "profile/wait_labels.h"

struct tokay_error *tk_profile_prepare(struct tk_profile *profile, const char *category_rules)
{
	TK_TRY(tk_error_within(tk_profile_categorize(profile, category_rules), "category rules"));
	tk_profile_find_pools(profile);
	tk_profile_label_processes(profile);
	tk_profile_label_waits(profile);
	tk_profile_find_packages(profile);
	tk_profile_name_culprits(profile);
	return NULL;
}

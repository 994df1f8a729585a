tk_add_module(profile USES tk_base)

tk_add_module(analysis USES tk_profile m)

tk_add_module(base USES m)

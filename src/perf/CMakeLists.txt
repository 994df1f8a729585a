tk_add_module(perf USES tk_base)

tk_add_module(code USES tk_report tk_formats tk_symbols tk_unwind)

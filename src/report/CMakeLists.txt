tk_add_module(report USES tk_analysis)

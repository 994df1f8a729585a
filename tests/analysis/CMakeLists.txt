tk_add_tests(USES tk_analysis SOURCES pictures.c model.c)

tk_add_tests(USES tk_store SOURCES profiles.c)

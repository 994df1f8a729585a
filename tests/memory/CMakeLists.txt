tk_add_tests(USES tk_record)

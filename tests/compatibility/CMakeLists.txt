tk_add_tests()

rls_add_python_tests()
# Long, so it starts early.
set_tests_properties(foreign/test_foreign.py PROPERTIES COST 40)

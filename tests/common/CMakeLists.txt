rls_add_c_test(format rls-common)
rls_add_python_tests()

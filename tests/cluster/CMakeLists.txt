rls_add_python_tests()
rls_mark_waiting_tests(cluster/test_launchers.py)

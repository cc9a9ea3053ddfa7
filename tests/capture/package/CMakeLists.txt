rls_add_python_tests()
rls_mark_waiting_tests(capture/package/test_hang.py capture/package/test_top.py)
rls_mark_lone_tests(capture/package/test_line_shares.py)

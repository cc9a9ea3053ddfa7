-- Every stored part, with what decides its run.
SELECT parts.id, parts.path, status, grade, grouping, rank, pid, start_ns, end_ns, machine, process, phase,
       title, parent, is_driver, stated_workload, stated_config, stated_status, stated_repetition
FROM units CROSS JOIN parts ON unit = units.id

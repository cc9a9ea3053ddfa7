-- Every stored part, with what decides its run.
SELECT parts.id, parts.path, status, grade, grouping, rank, pid, start_ns, end_ns, machine, process, phase,
       stated_run, title, parent
FROM parts JOIN units ON units.id = unit
ORDER BY parts.path, parts.id

-- The chosen parts of the unit ?1, under the names that their reader gives and those that they have in their run. The
-- steps are those of the part's own process or, for one that has none, of its run.
SELECT p.path, p.machine, p.process AS stated_process, p.phase AS stated_phase,
    run, c.process, c.phase, position, c.start_ns, run_start_ns, c.run_id,
    iif(own.run_id IS NULL, whole.first_ns, own.first_ns) AS first_step_ns,
    iif(own.run_id IS NULL, whole.last_ns, own.last_ns) AS last_step_ns
FROM chosen c CROSS JOIN parts p ON p.id = part CROSS JOIN run_starts USING (run_id)
LEFT JOIN step_spans own ON own.run_id = c.run_id AND own.process = ifnull(c.process, '')
LEFT JOIN step_spans whole ON whole.run_id = c.run_id AND whole.process IS NULL
WHERE c.unit = ?1 AND shown AND c.start_ns NOT NULL

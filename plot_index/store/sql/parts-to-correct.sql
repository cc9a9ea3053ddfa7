-- Each of our own traces whose run has calibrated costs, with the run record that holds them.
-- CROSS JOIN keeps the few records outermost; else SQLite pairs every part of a run with every other.
SELECT traced.part, min(record.part) AS record
FROM run_parts record CROSS JOIN run_parts traced USING(run_id) CROSS JOIN parts ON parts.id = traced.part
WHERE record.part IN (SELECT part FROM costs) AND format = 'rls'
GROUP BY traced.part

-- Removes the parts that nothing was put in place of, which are still marked with shown = -1, then the runs that have no
-- part left, and the samples outside the window.
DELETE FROM run_parts WHERE shown = -1;
DELETE FROM run_parts WHERE run_id NOT IN (SELECT run_id FROM run_parts WHERE shown);

WITH spans AS MATERIALIZED (
    SELECT run_id, min(start_ns) AS first, max(end_ns) AS last FROM named_parts WHERE shown GROUP BY run_id)
DELETE FROM utilization WHERE id IN (
    SELECT id FROM spans CROSS JOIN run_parts USING (run_id) CROSS JOIN utilization USING (part)
    WHERE time_ns NOT BETWEEN first AND last);

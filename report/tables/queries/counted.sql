-- The chosen parts that enter means and findings. Those of a failed run do not. Helpers, startup and shutdown do only
-- when nothing else of the run is chosen, and the last two also with --all-phases.
CREATE TEMP VIEW working AS
SELECT *, phase IS 'startup' OR phase IS 'shutdown' AS is_startup_or_shutdown
FROM chosen
WHERE shown AND (role != 'helper' OR run_id NOT IN (SELECT run_id FROM chosen WHERE shown AND role != 'helper'));

CREATE TEMP VIEW counted AS
SELECT * FROM working
WHERE status = 'ok' AND wall_ns NOT NULL
    AND (NOT is_startup_or_shutdown OR (SELECT all_phases FROM options)
        OR run_id NOT IN (SELECT run_id FROM working WHERE NOT is_startup_or_shutdown));

-- The chosen parts that enter means and findings. Helpers never do. Nor do the parts of a run that failed or is still
-- running, unless it is our own recording and no chosen run has succeeded. Startup and shutdown
-- do with --all-phases, or when nothing else of the run is chosen.
CREATE TEMP VIEW working AS
SELECT *, phase IS 'startup' OR phase IS 'shutdown' AS is_startup_or_shutdown FROM chosen WHERE shown AND role != 'helper';

CREATE TEMP VIEW counted AS
SELECT * FROM working
WHERE (status = 'ok' OR format = 'rls' AND NOT EXISTS (SELECT 1 FROM chosen WHERE status = 'ok')) AND wall_ns NOT NULL
    AND (NOT is_startup_or_shutdown OR (SELECT all_phases FROM options)
        OR run_id NOT IN (SELECT run_id FROM working WHERE NOT is_startup_or_shutdown));

-- The parts that figures and the page show over time, and the grids on which they are added up.
--
-- A report has room for few of them, so it reads only those: 4 pairs of workload and config, those with a finding over time
-- first and then the longest, and of each 4 bars and 5 repetitions. Of a bar's processes it reads 8, which are evenly spread
-- in the order of their last memory, from the one that holds the most.
--
-- @needs typical bars-with-trends

CREATE TEMP TABLE timed_parts AS
SELECT bar, chosen.run_id, chosen.part, position, workload, config, role, start_ns, end_ns, wall_ns,
    ifnull(machine, '') || '/' || ifnull(process, '') AS member,
    dense_rank() OVER (PARTITION BY workload, config ORDER BY chosen.run_id) AS run_number,
    (SELECT memory_bytes FROM stretches WHERE part = chosen.part ORDER BY id DESC LIMIT 1) AS memory_bytes
FROM chosen CROSS JOIN typical USING (position)
WHERE EXISTS (SELECT 1 FROM stretches WHERE part = chosen.part);

CREATE TEMP TABLE timed_bars(bar INTEGER PRIMARY KEY, pair_number, bar_number, is_long);
INSERT INTO timed_bars
WITH lengths AS (
    SELECT bar, workload, config, role, max(wall_ns) AS ns,
        bar IN bars_with_trends AS has_finding
    FROM timed_parts GROUP BY bar),
pairs AS (
    SELECT *, max(has_finding) OVER pair AS pair_has_finding, max(ns) OVER pair AS pair_ns, min(bar) OVER pair AS first_bar
    FROM lengths WINDOW pair AS (PARTITION BY workload, config))
SELECT bar, dense_rank() OVER (ORDER BY pair_has_finding DESC, pair_ns DESC, first_bar),
    row_number() OVER (PARTITION BY first_bar ORDER BY role NOT IN ('driver', 'rank'), ns DESC, bar),
    has_finding OR ns >= 60e9
FROM pairs;

CREATE TEMP TABLE timed_members(bar INTEGER, run_id INTEGER, member, all_members, PRIMARY KEY (bar, run_id, member));
INSERT INTO timed_members
SELECT bar, run_id, member, members FROM (
    SELECT bar, run_id, member, count(*) OVER run AS members, run_number,
        row_number() OVER (run ORDER BY max(memory_bytes) DESC, min(position)) - 1 AS place
    FROM timed_parts GROUP BY bar, run_id, member
    WINDOW run AS (PARTITION BY bar, run_id))
CROSS JOIN timed_bars USING (bar)
WHERE NOT (SELECT is_for_report FROM options)
    OR pair_number <= 4 AND bar_number <= 4 AND run_number <= 5 AND place * 8 % members < 8;

-- Stretches and slices lie on grids of a power of two nanoseconds, so the widest of a run's parts holds those of the others.
CREATE TEMP TABLE over_time AS
WITH RECURSIVE widths(width) AS (SELECT 1 << 26 UNION ALL SELECT 2 * width FROM widths WHERE width < 1 << 62),
kept AS (
    SELECT bar, run_id, run_number, part, position, end_ns, all_members,
        (SELECT start_ns FROM run_list WHERE id = run_id) AS origin_ns,
        dense_rank() OVER (run ORDER BY member) + dense_rank() OVER (run ORDER BY member DESC) - 1 AS members,
        max(end_ns) OVER run - min(start_ns) OVER run AS span_ns,
        max((SELECT max(ns) FROM stretches WHERE part = timed_parts.part)) OVER run AS widest_stretch,
        max((SELECT max(end_ns - start_ns) FROM stack_history WHERE part = timed_parts.part AND run_number = 1)) OVER run
            AS widest_slice
    FROM timed_parts CROSS JOIN timed_members USING (bar, run_id, member)
    WINDOW run AS (PARTITION BY bar, run_id))
SELECT bar, run_id, run_number, part, position, end_ns, origin_ns, members, all_members,
    ifnull((SELECT min(width) FROM widths WHERE width >= max(widest_stretch, span_ns / 1000)), 1 << 62) AS stretch_ns,
    ifnull((SELECT min(width) FROM widths WHERE width >= max(widest_stretch, ifnull(widest_slice, 0), span_ns / 64)), 1 << 62)
        AS slice_ns
FROM kept
ORDER BY position;
CREATE INDEX over_time_by_part ON over_time(part);

-- The runs of bar ?1, whether they all have stacks, and the time that one sample of a running thread adds to their mean.
--
-- @needs driving
SELECT count(*) AS runs, min(ns NOT NULL) AS has_stacks, total(sampled_ns) / sum(samples) AS sample_ns
FROM (
    SELECT sum(weight * ns) AS ns, total(weight * ns) FILTER (WHERE samples > 0 AND wait IS NULL) AS sampled_ns,
        sum(samples) FILTER (WHERE wait IS NULL) AS samples
    FROM driving LEFT JOIN stack_times ON stack_times.part = driving.part AND is_lead
    WHERE bar = ?1 GROUP BY run_id)

-- The host waits for the GPU for 10%, and the GPU is idle for 10%. A fix could remove the smaller of the two, since waiting
-- for a GPU that never rests costs nothing.
--
-- @order 50
WITH waits AS (
    SELECT bar, total(ns) AS wait_ns, max(ns), operation FROM (
        SELECT bar, operation, total(ns) AS ns FROM spent WHERE category = 'GPU wait' GROUP BY bar, operation)
    GROUP BY bar)
INSERT INTO found(bar, kind, share, message, fix, advice, detail, file, line)
SELECT waits.bar, 'sync-bound', share(min(wait_ns, total - gpu_busy), total) AS share,
    printf('The job is sync-bound: the host waits for the GPU for %s of %s, most of all in %s, '
        || 'and the GPU in turn idles for %s',
        percent(share(wait_ns, total)), span, quoted(operation), percent(share(total - gpu_busy, total))),
    'with the two overlapped',
    'Call .item(), .cpu() and synchronize() less often; copy from pinned memory with non_blocking=True.',
    iif(spot IS NULL, NULL, printf('Of the wait, %s is at %s.', percent(ns / topic_ns), spot)), file, line
FROM gpu_subjects JOIN waits USING (bar) LEFT JOIN leading ON leading.bar = waits.bar AND topic = 'category GPU wait'
WHERE share >= 0.1

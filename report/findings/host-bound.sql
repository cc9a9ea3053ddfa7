-- As `launch-bound`, but with longer gaps or kernels.
--
-- @order 40
WITH host AS (
    SELECT bar, total(ns) AS host_ns, max(ns) AS largest_ns, operation FROM (
        SELECT bar, operation, total(ns) AS ns FROM spent WHERE resource = 'CPU' AND activity = 'other'
        GROUP BY bar, operation)
    GROUP BY bar)
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'host-bound', share(host_ns, total),
    printf('The GPU idles for %s of %s while the host works, most of all in %s (%s)',
        percent(share(host_ns, total)), span, quoted(operation), percent(share(largest_ns, total))),
    'with the GPU kept fed',
    'See the gpu-idle and functions tables for what the host does meanwhile.'
FROM gpu_subjects JOIN host USING (bar)
WHERE share(host_ns, total) >= 0.2 AND bar NOT IN (SELECT bar FROM found WHERE kind = 'launch-bound')
    AND (host_ns > 2 * (SELECT total(ns) FROM spent WHERE bar = host.bar AND is_unexplained)
        OR bar IN (SELECT bar FROM launched GROUP BY bar HAVING total(count) >= 20))

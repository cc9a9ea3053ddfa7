-- As `launch-bound`, but with longer gaps or kernels. It gives way to lines and causes that explain half of the time.
--
-- @order 40
WITH host AS (
    SELECT bar, total(ns) AS host_ns, max(ns) AS largest_ns, operation FROM (
        SELECT bar, operation, total(ns) AS ns FROM spent WHERE resource = 'CPU' AND activity = 'other'
        GROUP BY bar, operation)
    GROUP BY bar)
INSERT INTO found(bar, kind, share, message, fix, advice, detail, file, line)
SELECT host.bar, 'host-bound', share(host_ns, total),
    printf('The GPU idles for %s of %s while the host works, most of all in %s (%s)',
        percent(share(host_ns, total)), span, quoted(operation), percent(share(largest_ns, total))),
    'with the GPU kept fed',
    printf('See the gpu-idle and %s tables for what the host does meanwhile.', iif(has_stacks, 'hotspots', 'functions')),
    clause, file, line
FROM gpu_subjects JOIN host USING (bar) LEFT JOIN topic_work t ON t.bar = host.bar AND topic = 'host'
WHERE share(host_ns, total) >= 0.2 AND host.bar NOT IN (SELECT bar FROM found WHERE kind = 'launch-bound')
    AND host_ns > 2 * (SELECT total(ns) FROM explained WHERE bar = host.bar AND activity = 'other' AND category != 'Blocked')
    AND (host_ns > 2 * (SELECT total(ns) FROM spent WHERE bar = host.bar AND is_unexplained)
        OR host.bar IN (SELECT bar FROM launched GROUP BY bar HAVING total(count) >= 20))

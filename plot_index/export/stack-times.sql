-- The stacks of the part ?1, by thread. Its lead time comes first, as if it were one thread's.
SELECT iif(is_lead, NULL, thread) AS thread, is_lead, operation, category, wait, node, sum(ns) AS ns, sum(samples) AS samples
FROM stack_times WHERE part = ?1
GROUP BY is_lead, 1, operation, node, category, wait
ORDER BY is_lead DESC, 1, operation, node, category, wait

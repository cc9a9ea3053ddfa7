-- The times of the part ?1 that --where keeps: of its lead thread and, with ?2, of its other threads too.
SELECT iif(is_lead, NULL, ifnull(thread, '')) AS other_thread, ifnull(operation, '(none)') AS operation, category, wait,
    node, ns
FROM stack_times
WHERE part = ?1 AND (?2 OR is_lead) AND ns > 0
    AND admits('thread', thread, 'operation', operation, 'category', category, 'wait', wait)

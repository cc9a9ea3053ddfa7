-- A row for each part of each flame graph. A graph is one thread of one bar, and the lead threads of a bar's parts are
-- one thread whatever their names. ?1 asks for every process, and ?2 for every thread. ?3 is the most graphs, or -1:
-- those of drivers' lead threads are kept first, and then those that ran the longest.
--
-- @needs typical
WITH threads AS MATERIALIZED (
    SELECT bar, part, weight, iif(is_lead, NULL, ifnull(thread, '')) AS other_thread, min(thread) AS thread,
        weight * total(ns) FILTER (WHERE is_lead OR wait IS NULL) AS ns
    FROM typical CROSS JOIN stack_times USING (part)
    WHERE (?2 OR is_lead) AND ns > 0
        AND admits('thread', thread, 'operation', operation, 'category', category, 'wait', wait)
    GROUP BY position, other_thread),
graphs AS MATERIALIZED (
    SELECT bar, other_thread, workload, config, process, repetitions, min(thread) AS thread, total(ns) AS ns,
        bar = first_value(bar) OVER (PARTITION BY workload, config ORDER BY role NOT IN ('driver', 'rank'), bar) AS drives
    FROM threads CROSS JOIN bars USING (bar)
    GROUP BY bar, other_thread),
kept AS MATERIALIZED (
    SELECT *, count(*) OVER () AS graphs, row_number() OVER (ORDER BY bar, other_thread NOT NULL, ns DESC, thread) AS graph
    FROM graphs WHERE ?1 OR drives
    ORDER BY drives AND other_thread IS NULL DESC, ns DESC, bar, thread LIMIT ?3)
SELECT kept.bar, graph, graphs, workload, config, process, repetitions, kept.thread, kept.other_thread, part, weight
FROM threads CROSS JOIN kept ON kept.bar = threads.bar AND kept.other_thread IS threads.other_thread
ORDER BY kept.bar, part, graph

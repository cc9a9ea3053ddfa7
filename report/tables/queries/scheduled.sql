-- Where the critical path puts each part, and which waits for which. critical-path.c fills them in.
CREATE TEMP TABLE scheduled(
    position INTEGER PRIMARY KEY, earliest_ns, ns, critical, recorded_start_ns, wall_ns, after, "order");
CREATE TEMP TABLE scheduled_edges(earlier INTEGER, later INTEGER);

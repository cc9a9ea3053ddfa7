-- The frames of the node ?2 of the part ?1, from the innermost outwards.
WITH RECURSIVE chain(caller, place) AS (
    SELECT caller, place FROM stack_nodes WHERE part = ?1 AND node = ?2
    UNION ALL
    SELECT n.caller, n.place FROM chain CROSS JOIN stack_nodes n ON part = ?1 AND node = chain.caller
    WHERE n.caller < n.node)
SELECT frame FROM chain CROSS JOIN stack_places p ON part = ?1 AND p.place = chain.place

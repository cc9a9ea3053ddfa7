-- The call tree of the part ?1.
SELECT node, caller, function, file, line, frame
FROM stack_nodes n CROSS JOIN stack_places p ON p.part = n.part AND p.place = n.place
WHERE n.part = ?1
ORDER BY node

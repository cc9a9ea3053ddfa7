-- Whether the whole part at position ?1 has a step that starts at ?2 and lasts ?3.
SELECT 1 FROM run_parts CROSS JOIN steps USING (part) WHERE position = ?1 AND start_ns = ?2 AND ns = ?3

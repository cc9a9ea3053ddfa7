-- The steps of the whole part at position ?1 whose markers lie between ?2 and ?3.
SELECT steps.* FROM run_parts CROSS JOIN steps USING (part)
WHERE position = ?1 AND start_ns - lag_ns >= ?2 AND start_ns - lag_ns + ns - extra_ns <= ?3
ORDER BY steps.id

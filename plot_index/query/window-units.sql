-- The units that hold the chosen parts of the grade ?1.
SELECT unit, reader, units.path FROM chosen JOIN units ON units.id = unit
WHERE shown AND grade = ?1
GROUP BY unit ORDER BY min(position)

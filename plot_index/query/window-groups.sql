-- The units in which the step ?1 or ?2 lies in a group of steps.
SELECT DISTINCT unit, reader, units.path FROM chosen CROSS JOIN steps USING (part) JOIN units ON units.id = unit
WHERE shown AND reports > 1 AND (?1 BETWEEN step AND step + count - 1 OR ?2 BETWEEN step AND step + count - 1)

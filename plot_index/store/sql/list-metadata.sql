-- All metadata, with the value that counts most last. RL-Scope's stray settings in default_phase count least, and
-- a file at the top of the run most.
SELECT first_file, key, value
FROM metadata JOIN units ON units.id = unit
ORDER BY first_file NOT GLOB '*/default_phase/*', length(first_file) DESC, first_file, metadata.id

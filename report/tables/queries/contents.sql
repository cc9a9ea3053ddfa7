-- Whether the chosen runs have what a figure needs. Asking is far cheaper than making the figure's table.
SELECT EXISTS (SELECT 1 FROM chosen CROSS JOIN cells USING (part) WHERE resource GLOB '*GPU') AS gpu_time,
    EXISTS (SELECT 1 FROM chosen WHERE format != 'timings') AS processes

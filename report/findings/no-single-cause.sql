-- Nothing else was found.
--
-- @order 220
INSERT INTO found(bar, kind, message, advice)
SELECT bar, 'no-single-cause',
    'No single cause takes enough of the run to limit it',
    'The breakdown table shows how the time is spread.'
FROM subjects
WHERE bar NOT IN (SELECT bar FROM found)

-- Neither CPU nor GPU works for 20%. A fix could remove that time.
--
-- @order 100
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'blocked', share,
    printf('The job is blocked for %s of the run, using neither CPU nor GPU', percent(share)),
    'without the waits',
    'Look for locks, sleeps, disk and network calls, or a machine with more work than processors.'
FROM (SELECT bar, share(total(ns), total) AS share
    FROM subjects JOIN spent USING (bar) WHERE gpu_is_idle AND category = 'Blocked' AND activity = 'other' GROUP BY bar)
WHERE share >= 0.2

-- There is no GPU work, and `Python` takes 25%. A fix could remove that time.
--
-- @order 90
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'python-bound', share,
    printf('The Python interpreter takes %s of the run', percent(share)),
    'without it',
    'Do more in each call: step more environments at once, use larger batches, or compile the loop.'
FROM (SELECT bar, share(total(ns), total) AS share
    FROM subjects JOIN spent USING (bar) WHERE NOT has_gpu AND category = 'Python' AND activity = 'other' GROUP BY bar)
WHERE share >= 0.25

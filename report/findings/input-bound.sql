-- Operations that [load data](model.md#purposes) take 10% or more, with the GPU idle. A fix could remove that time.
--
-- @order 10
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'input-bound', share,
    printf('The job is input-bound: data loading %s %s of %s',
        iif(has_gpu, 'holds the GPU idle for', 'takes'), percent(share), span),
    'without it',
    'Load in worker processes (num_workers), prefetch into pinned memory, or cache decoded samples.'
FROM (SELECT subjects.*, share(total(ns), total) AS share
    FROM subjects JOIN spent USING (bar) WHERE gpu_is_idle AND activity = 'loading' GROUP BY bar)
WHERE share >= 0.1

-- The GPU computes for 70%. A fix could remove its largest kernel.
--
-- @order 70
INSERT INTO found(bar, kind, share, message, fix, advice, priority)
SELECT bar, 'gpu-bound', share,
    printf('The job is GPU-bound: the GPU computes for %s of %s, and its largest kernel, %s, takes %s',
        percent(computing), span, quoted(kernel), percent(share)),
    'without that one',
    printf('Try %sfused kernels; the kernels table lists where the GPU''s time goes.',
        iif(kernel LIKE '%f16%' OR kernel LIKE '%fp16%' OR kernel LIKE '%half%' OR kernel LIKE '%float16%', '',
            'mixed precision or ')),
    computing
FROM (SELECT bar, span, kernel, share(max(ns), total) AS share, share(gpu_busy - exposed_communication, total) AS computing
    FROM gpu_subjects JOIN launched USING (bar) WHERE ns > 0 GROUP BY bar)
WHERE computing >= 0.7
